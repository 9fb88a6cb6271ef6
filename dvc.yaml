# Each stage lists the source files that it imports, so an edit reruns what it affects and no more.
# Those that take seconds list whole folders. DVC rewrites dvc.lock after every stage, and takes a
# second for each 4,000 lines, so the stages that run once for each model keep their lists short:
# most of their code is listed once, under code_train and code_evaluate, and a saved model holds a
# checksum of the code that trained it. tests/pipeline/test_definition.py checks all the lists.
vars:
  # The project's environment, and this checkout's own source even in a queued experiment's copy.
  - python: PATH="$PWD/.venv/bin:$PATH" PYTHONPATH=src python -P

# $GTE_LAUNCHER, normally unset, runs a stage in several processes; see docs/scaling.md.
stages:
  validate:
    cmd: ${python} stages/validate.py
    deps:
      - params.yaml
      - stages/validate.py
      - src/gte
    outs:
      - build/validated
      # Each changes only when its stage has something else to do, so a switch reruns no more.
      - build/wanted/features.json
      - build/wanted/regions.json
      - build/wanted/siglip_images.json
      - build/wanted/siglip_text.json
      - build/wanted/audit.json
      - build/wanted/report.json

  prepare:
    cmd: ${python} stages/prepare.py
    deps:
      - build/validated
      - ${data_root}/${dataset}
      - stages/prepare.py
      - src/gte/console.py
      - src/gte/errors.py
      - src/gte/files.py
      - src/gte/formats.py
      - src/gte/params.py
      - src/gte/paths.py
      - src/gte/schema.py
      - src/gte/threads.py
      - src/gte/data/archives.py
      - src/gte/data/authors.py
      - src/gte/data/bottom_up.py
      - src/gte/data/dataset.py
      - src/gte/data/delimited.py
      - src/gte/data/describe.py
      - src/gte/data/folder.py
      - src/gte/data/images.py
      - src/gte/data/kinds.py
      - src/gte/data/labels.py
      - src/gte/data/layout.py
      - src/gte/data/overlap.py
      - src/gte/data/pairs.py
      - src/gte/data/pictures.py
      - src/gte/data/sheet.py
      - src/gte/data/snli.py
      - src/gte/data/structured.py
      - src/gte/data/tabular.py
      - src/gte/data/task.py
      - src/gte/data/text.py
      - src/gte/data/tokens.py
      - src/gte/data/vectors.py
      - src/gte/data/vocabulary.py
      - src/gte/data/vsnli.py
    params:
      - presets.${preset}.data
    outs:
      - build/${dataset}/pairs/train.parquet
      - build/${dataset}/pairs/dev.parquet
      - build/${dataset}/pairs/test.parquet
      - build/${dataset}/given-hard.parquet
      - build/${dataset}/task.json
      - build/${dataset}/images.parquet
      - build/${dataset}/regions.json
      - build/${dataset}/vocabulary
      - build/${dataset}/dataset.json
      - build/${dataset}/features/none
      - build/${dataset}/foils/none

  hard:
    cmd: ${python} stages/hard.py
    deps:
      - build/${dataset}/given-hard.parquet
      - build/${dataset}/pairs/train.parquet
      - build/${dataset}/pairs/dev.parquet
      - build/${dataset}/pairs/test.parquet
      - build/${dataset}/task.json
      - build/${dataset}/vocabulary
      - stages/hard.py
      - src/gte/console.py
      - src/gte/device.py
      - src/gte/distributed.py
      - src/gte/errors.py
      - src/gte/files.py
      - src/gte/formats.py
      - src/gte/params.py
      - src/gte/paths.py
      - src/gte/schema.py
      - src/gte/threads.py
      - src/gte/data/batch.py
      - src/gte/data/costs.py
      - src/gte/data/examples.py
      - src/gte/data/lexicon.py
      - src/gte/data/pairs.py
      - src/gte/data/records.py
      - src/gte/data/swaps.py
      - src/gte/data/task.py
      - src/gte/data/tokens.py
      - src/gte/data/trees.py
      - src/gte/data/vocabulary.py
      - src/gte/layers/dropout.py
      - src/gte/layers/encoders.py
      - src/gte/layers/fusion.py
      - src/gte/layers/masked.py
      - src/gte/layers/stepwise.py
      - src/gte/models/base.py
      - src/gte/models/ensemble.py
      - src/gte/models/lstm.py
      - src/gte/models/spec.py
      - src/gte/training/checkpoint.py
      - src/gte/training/evaluate.py
      - src/gte/training/folders.py
      - src/gte/training/hard.py
      - src/gte/training/loop.py
      - src/gte/training/optimiser.py
      - src/gte/training/predict.py
      - src/gte/training/saved.py
      - src/gte/training/steps.py
      - src/gte/training/train.py
      - src/gte/vision/feed.py
      - src/gte/vision/foils.py
      - src/gte/vision/store.py
    params:
      - settings.lstm.${preset}
      - presets.${preset}.seeds
      - precision
    outs:
      - build/${dataset}/pairs/hard.parquet

  tags:
    cmd: ${python} stages/tags.py
    deps:
      - ${data_root}/${dataset}
      - build/${dataset}/pairs/test.parquet
      - build/${dataset}/given-hard.parquet
      - stages/tags.py
      - src/gte/console.py
      - src/gte/errors.py
      - src/gte/files.py
      - src/gte/formats.py
      - src/gte/params.py
      - src/gte/paths.py
      - src/gte/schema.py
      - src/gte/threads.py
      - src/gte/analysis/tag_sets.py
      - src/gte/analysis/tagger.py
      - src/gte/data/archives.py
      - src/gte/data/authors.py
      - src/gte/data/bottom_up.py
      - src/gte/data/dataset.py
      - src/gte/data/delimited.py
      - src/gte/data/folder.py
      - src/gte/data/gold.py
      - src/gte/data/images.py
      - src/gte/data/kinds.py
      - src/gte/data/labels.py
      - src/gte/data/layout.py
      - src/gte/data/pairs.py
      - src/gte/data/pictures.py
      - src/gte/data/sheet.py
      - src/gte/data/snli.py
      - src/gte/data/structured.py
      - src/gte/data/tabular.py
      - src/gte/data/tags.py
      - src/gte/data/task.py
      - src/gte/data/text.py
      - src/gte/data/tokens.py
      - src/gte/data/wordnet.py
    params:
      - wordnet
    outs:
      - build/${dataset}/tags.json

  features:
    cmd: ${python} $GTE_LAUNCHER stages/features.py
    deps:
      - build/wanted/features.json
      - build/${dataset}/images.parquet
      - stages/features.py
      - src/gte/console.py
      - src/gte/device.py
      - src/gte/distributed.py
      - src/gte/errors.py
      - src/gte/files.py
      - src/gte/formats.py
      - src/gte/params.py
      - src/gte/paths.py
      - src/gte/switches.py
      - src/gte/threads.py
      - src/gte/data/archives.py
      - src/gte/data/pictures.py
      - src/gte/data/unpack.py
      - src/gte/vision/backbone.py
      - src/gte/vision/extract.py
      - src/gte/vision/filling.py
      - src/gte/vision/networks.py
      - src/gte/vision/store.py
    params:
      - presets.${preset}.features
    outs:
      - build/${dataset}/features/vector
      - build/${dataset}/features/grid

  regions:
    cmd: ${python} $GTE_LAUNCHER stages/regions.py
    deps:
      - build/wanted/regions.json
      - build/${dataset}/images.parquet
      - build/${dataset}/regions.json
      - stages/regions.py
      - src/gte/console.py
      - src/gte/device.py
      - src/gte/distributed.py
      - src/gte/errors.py
      - src/gte/files.py
      - src/gte/formats.py
      - src/gte/params.py
      - src/gte/paths.py
      - src/gte/switches.py
      - src/gte/threads.py
      - src/gte/data/archives.py
      - src/gte/data/bottom_up.py
      - src/gte/data/pictures.py
      - src/gte/data/text.py
      - src/gte/data/unpack.py
      - src/gte/vision/bottom_up.py
      - src/gte/vision/extract.py
      - src/gte/vision/filling.py
      - src/gte/vision/networks.py
      - src/gte/vision/regions.py
      - src/gte/vision/store.py
    params:
      - presets.${preset}.regions
    outs:
      - build/${dataset}/features/regions
      - build/${dataset}/features/boxes

  siglip_images:
    cmd: ${python} $GTE_LAUNCHER stages/siglip_images.py
    deps:
      - build/wanted/siglip_images.json
      - build/${dataset}/images.parquet
      - stages/siglip_images.py
      - src/gte/console.py
      - src/gte/device.py
      - src/gte/distributed.py
      - src/gte/errors.py
      - src/gte/files.py
      - src/gte/formats.py
      - src/gte/params.py
      - src/gte/paths.py
      - src/gte/switches.py
      - src/gte/threads.py
      - src/gte/data/archives.py
      - src/gte/data/pictures.py
      - src/gte/data/unpack.py
      - src/gte/vision/extract.py
      - src/gte/vision/filling.py
      - src/gte/vision/networks.py
      - src/gte/vision/siglip.py
      - src/gte/vision/store.py
    outs:
      - build/${dataset}/features/siglip/images

  siglip_text:
    cmd: ${python} $GTE_LAUNCHER stages/siglip_text.py
    deps:
      - build/wanted/siglip_text.json
      - build/${dataset}/pairs/train.parquet
      - build/${dataset}/pairs/dev.parquet
      - build/${dataset}/pairs/test.parquet
      - build/${dataset}/given-hard.parquet
      - stages/siglip_text.py
      - src/gte/console.py
      - src/gte/device.py
      - src/gte/distributed.py
      - src/gte/errors.py
      - src/gte/files.py
      - src/gte/formats.py
      - src/gte/params.py
      - src/gte/paths.py
      - src/gte/switches.py
      - src/gte/threads.py
      - src/gte/data/pairs.py
      - src/gte/data/pictures.py
      - src/gte/vision/extract.py
      - src/gte/vision/filling.py
      - src/gte/vision/networks.py
      - src/gte/vision/siglip.py
      - src/gte/vision/siglip_text.py
      - src/gte/vision/store.py
    outs:
      - build/${dataset}/features/siglip/text

  foils:
    cmd: ${python} stages/foils.py
    deps:
      - build/${dataset}/pairs/test.parquet
      - build/${dataset}/given-hard.parquet
      - build/${dataset}/features/vector
      - stages/foils.py
      - src/gte/console.py
      - src/gte/errors.py
      - src/gte/files.py
      - src/gte/formats.py
      - src/gte/params.py
      - src/gte/paths.py
      - src/gte/data/pairs.py
      - src/gte/vision/foils.py
      - src/gte/vision/store.py
    outs:
      - build/${dataset}/foils/vector

  code_train:
    cmd: ${python} stages/checksums.py train
    deps:
      - stages/checksums.py
      - stages/train.py
      - src/gte/console.py
      - src/gte/device.py
      - src/gte/distributed.py
      - src/gte/errors.py
      - src/gte/files.py
      - src/gte/formats.py
      - src/gte/params.py
      - src/gte/paths.py
      - src/gte/quick_start.py
      - src/gte/roster.py
      - src/gte/schema.py
      - src/gte/switches.py
      - src/gte/threads.py
      - src/gte/data/batch.py
      - src/gte/data/costs.py
      - src/gte/data/examples.py
      - src/gte/data/lexicon.py
      - src/gte/data/pairs.py
      - src/gte/data/swaps.py
      - src/gte/data/task.py
      - src/gte/data/tokens.py
      - src/gte/data/trees.py
      - src/gte/data/vocabulary.py
      - src/gte/models/spec.py
      - src/gte/training/checkpoint.py
      - src/gte/training/folders.py
      - src/gte/training/optimiser.py
      - src/gte/training/predict.py
      - src/gte/training/saved.py
      - src/gte/training/steps.py
      - src/gte/training/train.py
      - src/gte/vision/feed.py
      - src/gte/vision/store.py
    outs:
      - build/code/train.txt

  code_evaluate:
    cmd: ${python} stages/checksums.py evaluate
    deps:
      - stages/audit.py
      - stages/checksums.py
      - stages/evaluate.py
      - src/gte/data/records.py
      - src/gte/models/ensemble.py
      - src/gte/training/evaluate.py
      - src/gte/training/probe.py
      - src/gte/vision/foils.py
    outs:
      - build/code/evaluate.txt

  train:
    foreach: ${models}
    do:
      cmd: ${python} $GTE_LAUNCHER stages/train.py ${key}
      deps:
        - build/${dataset}/pairs/train.parquet
        - build/${dataset}/pairs/dev.parquet
        - build/${dataset}/task.json
        - build/${dataset}/vocabulary
        - build/${dataset}/features/${item.features}
        - build/code/train.txt
        - src/gte/models/${item.arch}.py
        - src/gte/layers/${item.layers}.py
        - src/gte/layers/dropout.py
        - src/gte/layers/encoders.py
        - src/gte/layers/masked.py
        - src/gte/layers/stepwise.py
        - src/gte/models/base.py
        - src/gte/training/loop.py
      params:
        - models.${key}
        - settings.${item.arch}.${preset}
        - presets.${preset}.seeds
        - precision
      outs:
        - build/${dataset}/models/${key}
        - build/${dataset}/history/${key}.csv
        - build/${dataset}/costs/${key}.json
        # A checksum of the model. An ensemble names a folder of these as its features.
        - build/${dataset}/features/trained/${item.features}/${key}.txt

  evaluate:
    foreach: ${models}
    do:
      cmd: ${python} $GTE_LAUNCHER stages/evaluate.py ${key}
      deps:
        - build/${dataset}/models/${key}
        - build/${dataset}/pairs
        - build/${dataset}/features/${item.features}
        - build/${dataset}/foils/${item.foils}
        - build/code/evaluate.txt
      outs:
        - build/${dataset}/predictions/${key}.parquet
        - build/${dataset}/attention/${key}.parquet

  audit:
    foreach: ${models}
    do:
      cmd: ${python} $GTE_LAUNCHER stages/audit.py ${key}
      deps:
        - build/${dataset}/models/${key}
        - build/${dataset}/pairs
        - build/${dataset}/features/${item.features}
        - build/${dataset}/features/${item.foils}
        - build/code/evaluate.txt
        - build/wanted/audit.json
      outs:
        - build/${dataset}/audit/${key}

  verdicts:
    cmd: ${python} stages/verdicts.py
    deps:
      - build/wanted/report.json
      - build/${dataset}/audit
      - build/${dataset}/predictions
      - build/${dataset}/history
      - build/${dataset}/pairs
      - build/${dataset}/dataset.json
      - build/${dataset}/task.json
      - build/${dataset}/tags.json
      - stages/verdicts.py
      - src/gte/console.py
      - src/gte/errors.py
      - src/gte/files.py
      - src/gte/formats.py
      - src/gte/params.py
      - src/gte/paths.py
      - src/gte/roster.py
      - src/gte/schema.py
      - src/gte/switches.py
      - src/gte/threads.py
      - src/gte/analysis
      - src/gte/data
    outs:
      - reports/${dataset}/audit.json: {cache: false}

  explorer:
    cmd: ${python} stages/explorer.py
    deps:
      - build/wanted/report.json
      - build/${dataset}/attention
      - build/${dataset}/predictions
      - build/${dataset}/history
      - build/${dataset}/pairs
      - build/${dataset}/dataset.json
      - build/${dataset}/task.json
      - build/${dataset}/tags.json
      - build/${dataset}/images.parquet
      - build/${dataset}/features/boxes
      - reports/${dataset}/audit.json
      - stages/explorer.py
      - src/gte/console.py
      - src/gte/errors.py
      - src/gte/files.py
      - src/gte/formats.py
      - src/gte/params.py
      - src/gte/paths.py
      - src/gte/roster.py
      - src/gte/schema.py
      - src/gte/switches.py
      - src/gte/threads.py
      - src/gte/vision/store.py
      - src/gte/analysis
      - src/gte/data
      - src/gte/report
    outs:
      - build/${dataset}/explorer

  plots:
    cmd: ${python} stages/plots.py
    deps:
      - build/wanted/report.json
      - build/${dataset}/predictions
      - build/${dataset}/history
      - build/${dataset}/pairs
      - build/${dataset}/dataset.json
      - build/${dataset}/tags.json
      - build/${dataset}/task.json
      - reports/${dataset}/audit.json
      - stages/plots.py
      - src/gte/console.py
      - src/gte/errors.py
      - src/gte/files.py
      - src/gte/formats.py
      - src/gte/params.py
      - src/gte/paths.py
      - src/gte/roster.py
      - src/gte/schema.py
      - src/gte/switches.py
      - src/gte/threads.py
      - src/gte/analysis
      - src/gte/data
      - src/gte/report
    outs:
      - reports/${dataset}/plots: {cache: false}

  tables:
    cmd: ${python} stages/tables.py
    deps:
      - build/${dataset}/predictions
      - build/${dataset}/history
      - build/${dataset}/pairs
      - build/${dataset}/dataset.json
      - build/${dataset}/tags.json
      - build/${dataset}/features/vector
      - build/${dataset}/features/regions
      - build/${dataset}/features/siglip
      - build/${dataset}/features/trained
      - build/${dataset}/costs
      - reports/${dataset}/plots
      - build/${dataset}/task.json
      - reports/${dataset}/audit.json
      - stages/tables.py
      - src/gte/console.py
      - src/gte/errors.py
      - src/gte/files.py
      - src/gte/formats.py
      - src/gte/params.py
      - src/gte/paths.py
      - src/gte/roster.py
      - src/gte/schema.py
      - src/gte/switches.py
      - src/gte/threads.py
      - src/gte/vision/store.py
      - src/gte/analysis
      - src/gte/data
      - src/gte/report
    params:
      - models
      - presets.${preset}
      - precision
    outs:
      - reports/${dataset}/tables: {cache: false}
      - reports/${dataset}/supplement: {cache: false}
      - reports/${dataset}/README.md: {cache: false}
      - reports/${dataset}/metrics.json: {cache: false}
      - reports/${dataset}/overall.json: {cache: false}
      - reports/${dataset}/run.json: {cache: false}

  headline:
    cmd: ${python} stages/headline.py
    deps:
      - build/validated
      - build/${dataset}/predictions/${model}.parquet
      - build/${dataset}/history/${model}.csv
      - build/${dataset}/pairs
      - build/${dataset}/task.json
      - stages/headline.py
      - src/gte/console.py
      - src/gte/errors.py
      - src/gte/files.py
      - src/gte/formats.py
      - src/gte/params.py
      - src/gte/paths.py
      - src/gte/roster.py
      - src/gte/schema.py
      - src/gte/switches.py
      - src/gte/threads.py
      - src/gte/report/headline.py
      - src/gte/analysis
      - src/gte/data
    params:
      - model
    outs:
      - reports/metrics.json: {cache: false}
      - reports/accuracy.csv: {cache: false}
      - reports/training.csv: {cache: false}

params:
  - params.yaml

metrics:
  - reports/metrics.json
  - reports/${dataset}/overall.json

plots:
  - Accuracy:
      template: bar_horizontal
      x: accuracy
      y: {reports/accuracy.csv: pairs}
      x_label: accuracy (%)
  - Accuracy by epoch:
      x: epoch
      y: {reports/training.csv: [train_accuracy, dev_accuracy]}
      y_label: accuracy (%)
  - Loss by epoch:
      x: epoch
      y: {reports/training.csv: [train_loss, dev_loss]}
      y_label: loss
  - reports/${dataset}/plots/accuracy.png
  - reports/${dataset}/plots/foils.png
