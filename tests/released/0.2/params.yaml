# Three values choose a run. docs/settings.md explains every setting.
dataset: demo    # a folder under data_root
preset: quick    # quick, laptop or paper
model: v_bimpm   # the model that reports/metrics.json describes

data_root: data
device: auto     # auto, cpu, cuda or mps
precision: auto  # auto, float32 or bfloat16, for training
wordnet: null    # WordNet's folder, if it is not in a usual place

# The largest drop in accuracy, in points, that `gte regress` lets pass.
tolerances:
  quick: {dev: 3, test: 3, hard: 4}
  laptop: {dev: 2, test: 2, hard: 4}
  paper: {dev: 1, test: 1, hard: 2}
  published: {dev: 0, test: 0, hard: 0}  # Nothing is trained there.

presets:
  quick:
    seeds: [0]
    data:
      drop_missing_images: false
      vectors: null
      embedding_width: 100
    features:
      network: timm/resnet18.a1_in1k
      weights: null
      batch_size: 8
    regions:
      boxes: fixed
      network: timm/resnet18.a1_in1k
      weights: null
      shorter_side: 128
      batch_size: 16
    siglip:
      network: google/siglip-base-patch16-224
      weights: null
      batch_size: 8
    audit: {swaps: 5, emap_examples: 100, seed: 0, margin: 1, max_flips: 2}
  laptop:
    seeds: [0]
    data:
      drop_missing_images: true
      vectors: null
      embedding_width: 100
    features:
      network: timm/resnet50.a1_in1k
      weights: null
      batch_size: 8
    regions:
      boxes: detected
      network: facebook/detr-resnet-50
      weights: null
      shorter_side: 320
      batch_size: 4
    siglip:
      network: google/siglip-base-patch16-224
      weights: null
      batch_size: 8
    audit: {swaps: 5, emap_examples: 200, seed: 0, margin: 1, max_flips: 2}
  paper:
    seeds: [0, 1, 2]
    data:
      drop_missing_images: false
      vectors: null
      embedding_width: 300
    features:
      network: timm/vgg16.tv_in1k
      weights: null
      batch_size: 32
    regions:
      boxes: detected
      network: facebook/detr-resnet-50
      weights: null
      shorter_side: 800
      batch_size: 4
    siglip:
      network: google/siglip-base-patch16-224
      weights: null
      batch_size: 8
    audit: {swaps: 5, emap_examples: 500, seed: 0, margin: 1, max_flips: 2}

# `enabled` is true, false, or the presets in which a model runs.
# `layers`, `features` and `foils` tell DVC what it depends on.
models:
  lstm_h: {enabled: true, arch: lstm, grounding: h, layers: fusion, features: none, foils: none}
  lstm: {enabled: true, arch: lstm, grounding: none, layers: fusion, features: none, foils: none}
  v_lstm: {enabled: true, arch: lstm, grounding: hypothesis, layers: fusion, features: vector, foils: vector}
  v_lstm_both: {enabled: true, arch: lstm, grounding: both, layers: fusion, features: vector, foils: vector}
  v_lstm_hi: {enabled: true, arch: lstm, grounding: hi, layers: fusion, features: vector, foils: vector}
  vqa: {enabled: true, arch: vqa, grounding: hypothesis, layers: fusion, features: regions, foils: vector}
  vqa_both: {enabled: true, arch: vqa, grounding: both, layers: fusion, features: regions, foils: vector}
  vqa_hi: {enabled: true, arch: vqa, grounding: hi, layers: fusion, features: regions, foils: vector}
  bimpm: {enabled: true, arch: bimpm, grounding: none, layers: matching, features: none, foils: none}
  v_bimpm: {enabled: true, arch: bimpm, grounding: hypothesis, layers: matching, features: grid, foils: vector}
  v_bimpm_both: {enabled: true, arch: bimpm, grounding: both, layers: matching, features: grid, foils: vector}
  v_bimpm_hi: {enabled: true, arch: bimpm, grounding: hi, layers: matching, features: grid, foils: vector}
  esim: {enabled: true, arch: esim, grounding: none, layers: attention, features: none, foils: none}
  v_esim: {enabled: [quick, laptop], arch: esim, grounding: hypothesis, layers: attention, features: grid, foils: vector}
  v_esim_both: {enabled: [quick, laptop], arch: esim, grounding: both, layers: attention, features: grid, foils: vector}
  v_esim_hi: {enabled: [quick, laptop], arch: esim, grounding: hi, layers: attention, features: grid, foils: vector}
  decomposable_attention: {enabled: [quick, laptop], arch: decomposable_attention, grounding: none, layers: attention, features: none, foils: none}
  esim_tree: {enabled: [quick, laptop], arch: esim_tree, grounding: none, layers: attention, features: none, foils: none}
  him: {enabled: [quick, laptop], arch: ensemble, grounding: none, layers: attention, features: trained/none, foils: none, settings: {members: [esim, esim_tree]}}
  siglip_h: {enabled: [laptop], arch: siglip, grounding: h, layers: attention, features: siglip/text, foils: none}
  siglip_hi: {enabled: [laptop], arch: siglip, grounding: hi, layers: attention, features: siglip, foils: vector}
  siglip_text: {enabled: [laptop], arch: siglip, grounding: none, layers: attention, features: siglip/text, foils: none}
  siglip: {enabled: [laptop], arch: siglip, grounding: hypothesis, layers: attention, features: siglip, foils: vector}
  siglip_esim_text: {enabled: [laptop], arch: siglip, grounding: none, layers: attention, features: siglip/text, foils: none, settings: {reader: esim}}
  siglip_esim: {enabled: [laptop], arch: siglip, grounding: hypothesis, layers: attention, features: siglip, foils: vector, settings: {reader: esim}}
  # The audit's control for extra parameters: the same model, trained on shuffled images.
  # v_bimpm_shuffled: {arch: bimpm, grounding: hypothesis, layers: matching, features: grid, foils: vector, settings: {shuffle_images: true}}

# By architecture and preset. A visual model and its blind twin share their settings.
settings:
  lstm:
    quick:
      width: 64
      lowercase: false
      max_words: null
      new_word_count: 1
      train_embeddings: true
      lazy_embeddings: true
      dropout: 0.0
      batch_size: 32
      learning_rate: 0.004
      halve_on_plateau: false
      clip_norm: 1
      epochs: 12
      patience: null
    laptop:
      width: 128
      lowercase: true
      max_words: null
      new_word_count: 2
      train_embeddings: true
      lazy_embeddings: true
      dropout: 0.2
      batch_size: 64
      learning_rate: 0.002
      halve_on_plateau: true
      clip_norm: 5
      epochs: 12
      patience: 3
    paper:
      width: 512
      lowercase: false
      max_words: 300000
      new_word_count: null
      train_embeddings: true
      lazy_embeddings: true
      dropout: 0.5
      batch_size: 256
      learning_rate: 0.001
      halve_on_plateau: false
      clip_norm: null
      epochs: 100
      patience: 3
  vqa:
    quick:
      width: 32
      lowercase: false
      max_words: null
      new_word_count: 1
      train_embeddings: true
      lazy_embeddings: true
      dropout: 0.0
      batch_size: 32
      learning_rate: 0.004
      halve_on_plateau: false
      clip_norm: 1
      epochs: 8
      patience: null
    laptop:
      width: 64
      lowercase: true
      max_words: null
      new_word_count: 2
      train_embeddings: true
      lazy_embeddings: true
      dropout: 0.2
      batch_size: 64
      learning_rate: 0.002
      halve_on_plateau: true
      clip_norm: 5
      epochs: 12
      patience: 3
    paper:
      width: 512
      lowercase: false
      max_words: 300000
      new_word_count: null
      train_embeddings: true
      lazy_embeddings: true
      dropout: 0.5
      batch_size: 256
      learning_rate: 0.001
      halve_on_plateau: false
      clip_norm: null
      epochs: 100
      patience: 3
  bimpm:
    quick:
      character_inputs: 8
      character_width: 8
      context_width: 32
      perspectives: 8
      aggregation_width: 16
      aggregation: last
      lowercase: true
      max_words: null
      new_word_count: 1
      train_embeddings: true
      lazy_embeddings: true
      dropout: 0.0
      batch_size: 32
      learning_rate: 0.002
      halve_on_plateau: false
      clip_norm: 1
      epochs: 7
      patience: null
    laptop:
      character_inputs: 20
      character_width: 30
      context_width: 100
      perspectives: 10
      aggregation_width: 48
      aggregation: max
      lowercase: true
      max_words: null
      new_word_count: 2
      train_embeddings: true
      lazy_embeddings: true
      dropout: 0.1
      batch_size: 32
      learning_rate: 0.002
      halve_on_plateau: true
      clip_norm: 5
      epochs: 8
      patience: 2
    paper:
      character_inputs: 20
      character_width: 100
      context_width: 100
      perspectives: 10
      aggregation_width: 300
      aggregation: last
      lowercase: true
      max_words: null
      new_word_count: 1
      train_embeddings: false
      lazy_embeddings: true
      dropout: 0.1
      batch_size: 180
      learning_rate: 0.001
      halve_on_plateau: false
      clip_norm: 50
      epochs: 10
      patience: null
  esim:
    quick:
      width: 32
      lowercase: false
      max_words: null
      new_word_count: 1
      train_embeddings: true
      lazy_embeddings: true
      dropout: 0.0
      batch_size: 32
      learning_rate: 0.004
      halve_on_plateau: false
      clip_norm: 1
      epochs: 10
      patience: null
    laptop:
      width: 100
      lowercase: true
      max_words: null
      new_word_count: 2
      train_embeddings: true
      lazy_embeddings: true
      dropout: 0.2
      batch_size: 32
      learning_rate: 0.002
      halve_on_plateau: true
      clip_norm: 10
      epochs: 12
      patience: 3
    paper:
      width: 300
      lowercase: false
      max_words: null
      new_word_count: 1
      train_embeddings: true
      lazy_embeddings: true
      dropout: 0.5
      batch_size: 32
      learning_rate: 0.0004
      halve_on_plateau: true
      clip_norm: 10
      epochs: 64
      patience: 5
  decomposable_attention:
    quick:
      width: 32
      intra_attention: false
      lowercase: false
      max_words: null
      new_word_count: 1
      train_embeddings: true
      lazy_embeddings: true
      dropout: 0.0
      batch_size: 32
      learning_rate: 0.004
      halve_on_plateau: false
      clip_norm: 1
      epochs: 9
      patience: null
    laptop:
      width: 100
      intra_attention: false
      lowercase: true
      max_words: null
      new_word_count: 2
      train_embeddings: true
      lazy_embeddings: true
      dropout: 0.1
      batch_size: 32
      learning_rate: 0.001
      halve_on_plateau: true
      clip_norm: 10
      epochs: 12
      patience: 3
    paper:
      width: 200
      intra_attention: false
      lowercase: false
      max_words: null
      new_word_count: 1
      train_embeddings: false
      lazy_embeddings: true
      dropout: 0.2
      batch_size: 32
      learning_rate: 0.0004
      halve_on_plateau: true
      clip_norm: 10
      epochs: 64
      patience: 5
  esim_tree:
    quick:
      width: 32
      lowercase: false
      max_words: null
      new_word_count: 1
      train_embeddings: true
      lazy_embeddings: true
      dropout: 0.0
      batch_size: 32
      learning_rate: 0.004
      halve_on_plateau: false
      clip_norm: 1
      epochs: 7
      patience: null
    laptop:
      width: 100
      lowercase: true
      max_words: null
      new_word_count: 2
      train_embeddings: true
      lazy_embeddings: true
      dropout: 0.2
      batch_size: 32
      learning_rate: 0.002
      halve_on_plateau: true
      clip_norm: 10
      epochs: 12
      patience: 3
    paper:
      width: 300
      lowercase: false
      max_words: null
      new_word_count: 1
      train_embeddings: true
      lazy_embeddings: true
      dropout: 0.5
      batch_size: 32
      learning_rate: 0.0004
      halve_on_plateau: true
      clip_norm: 10
      epochs: 64
      patience: 5
  siglip:
    quick:
      width: 64
      input_dropout: 0.0
      reader: none
      reader_width: 32
      dropout: 0.0
      batch_size: 32
      learning_rate: 0.001
      halve_on_plateau: false
      clip_norm: 5
      epochs: 12
      patience: null
    laptop:
      width: 128
      input_dropout: 0.3
      reader: none
      reader_width: 64
      dropout: 0.1
      batch_size: 64
      learning_rate: 0.0005
      halve_on_plateau: true
      clip_norm: 5
      epochs: 12
      patience: 3
      seeds: [0, 1, 2]
    paper:
      width: 256
      input_dropout: 0.3
      reader: none
      reader_width: 300
      dropout: 0.1
      batch_size: 128
      learning_rate: 0.0005
      halve_on_plateau: true
      clip_norm: 5
      epochs: 20
      patience: 3
  ensemble: {quick: {}, laptop: {}, paper: {}}  # It has none, and DVC looks for them.
