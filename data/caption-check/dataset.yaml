# Does this caption describe this photograph? Neither the pairs nor the pictures are in this
# repository: pairs.csv is a link into ../shared/data, beside the checkout.
pictures: ../../../shared/data/vsnli-sample/flickr30k-images
