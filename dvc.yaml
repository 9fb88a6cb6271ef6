# Each stage lists the source files that it imports, so an edit reruns what it affects and no more.
# tests/pipeline/test_definition.py compares these lists with the real imports.
vars:
  # The project's environment, and this checkout's own source even in a queued experiment's copy.
  - python: PATH="$PWD/.venv/bin:$PATH" PYTHONPATH=src python -P

# $GTE_LAUNCHER, normally unset, runs a stage in several processes; see docs/scaling.md.
stages:
  validate:
    cmd: ${python} stages/validate.py
    deps:
      - stages/validate.py
      - src/gte/console.py
      - src/gte/device.py
      - src/gte/distributed.py
      - src/gte/errors.py
      - src/gte/files.py
      - src/gte/formats.py
      - src/gte/params.py
      - src/gte/paths.py
      - src/gte/schema.py
      - src/gte/validation.py
      - src/gte/analysis/provenance.py
      - src/gte/analysis/regress.py
      - src/gte/analysis/staleness.py
      - src/gte/analysis/tag_sets.py
      - src/gte/analysis/tagger.py
      - src/gte/data/batch.py
      - src/gte/data/delimited.py
      - src/gte/data/examples.py
      - src/gte/data/folder.py
      - src/gte/data/gold.py
      - src/gte/data/images.py
      - src/gte/data/lexicon.py
      - src/gte/data/pairs.py
      - src/gte/data/pictures.py
      - src/gte/data/sheet.py
      - src/gte/data/snli.py
      - src/gte/data/structured.py
      - src/gte/data/tabular.py
      - src/gte/data/tags.py
      - src/gte/data/text.py
      - src/gte/data/tokens.py
      - src/gte/data/vectors.py
      - src/gte/data/vocabulary.py
      - src/gte/data/vsnli.py
      - src/gte/data/wordnet.py
      - src/gte/training/optimiser.py
      - src/gte/training/steps.py
      - src/gte/vision/backbone.py
      - src/gte/vision/extract.py
      - src/gte/vision/feed.py
      - src/gte/vision/networks.py
      - src/gte/vision/regions.py
      - src/gte/vision/store.py
      - src/gte/layers
      - src/gte/models
    params:
      - params.yaml:
    outs:
      - build/validated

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
      - src/gte/data/delimited.py
      - src/gte/data/describe.py
      - src/gte/data/folder.py
      - src/gte/data/images.py
      - src/gte/data/pairs.py
      - src/gte/data/pictures.py
      - src/gte/data/sheet.py
      - src/gte/data/snli.py
      - src/gte/data/structured.py
      - src/gte/data/tabular.py
      - src/gte/data/text.py
      - src/gte/data/tokens.py
      - src/gte/data/vectors.py
      - src/gte/data/vocabulary.py
      - src/gte/data/vsnli.py
    params:
      - presets.${preset}.data
    outs:
      - build/${dataset}/pairs
      - build/${dataset}/images.parquet
      - build/${dataset}/vocabulary
      - build/${dataset}/dataset.json
      - build/${dataset}/features/none
      - build/${dataset}/foils/none

  tags:
    cmd: ${python} stages/tags.py
    deps:
      - ${data_root}/${dataset}
      - build/${dataset}/pairs
      - stages/tags.py
      - src/gte/console.py
      - src/gte/errors.py
      - src/gte/files.py
      - src/gte/formats.py
      - src/gte/params.py
      - src/gte/paths.py
      - src/gte/schema.py
      - src/gte/analysis/tag_sets.py
      - src/gte/analysis/tagger.py
      - src/gte/data/delimited.py
      - src/gte/data/folder.py
      - src/gte/data/gold.py
      - src/gte/data/images.py
      - src/gte/data/pairs.py
      - src/gte/data/pictures.py
      - src/gte/data/sheet.py
      - src/gte/data/snli.py
      - src/gte/data/structured.py
      - src/gte/data/tabular.py
      - src/gte/data/tags.py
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
      - src/gte/data/pictures.py
      - src/gte/vision/backbone.py
      - src/gte/vision/extract.py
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
      - build/${dataset}/images.parquet
      - stages/regions.py
      - src/gte/console.py
      - src/gte/device.py
      - src/gte/distributed.py
      - src/gte/errors.py
      - src/gte/files.py
      - src/gte/formats.py
      - src/gte/params.py
      - src/gte/paths.py
      - src/gte/data/pictures.py
      - src/gte/vision/extract.py
      - src/gte/vision/networks.py
      - src/gte/vision/regions.py
      - src/gte/vision/store.py
    params:
      - presets.${preset}.regions
    outs:
      - build/${dataset}/features/regions
      - build/${dataset}/features/boxes

  foils:
    cmd: ${python} stages/foils.py
    deps:
      - build/${dataset}/pairs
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

  train:
    foreach: ${models}
    do:
      cmd: ${python} $GTE_LAUNCHER stages/train.py ${key}
      deps:
        - build/${dataset}/pairs/train.parquet
        - build/${dataset}/pairs/dev.parquet
        - build/${dataset}/vocabulary
        - build/${dataset}/features/${item.features}
        - src/gte/models/${item.arch}.py
        - src/gte/layers/${item.layers}.py
        - stages/train.py
        - src/gte/console.py
        - src/gte/device.py
        - src/gte/distributed.py
        - src/gte/errors.py
        - src/gte/files.py
        - src/gte/formats.py
        - src/gte/params.py
        - src/gte/paths.py
        - src/gte/schema.py
        - src/gte/data/batch.py
        - src/gte/data/examples.py
        - src/gte/data/lexicon.py
        - src/gte/data/pairs.py
        - src/gte/data/vocabulary.py
        - src/gte/layers/dropout.py
        - src/gte/layers/encoders.py
        - src/gte/layers/masked.py
        - src/gte/layers/stepwise.py
        - src/gte/models/base.py
        - src/gte/models/spec.py
        - src/gte/training/checkpoint.py
        - src/gte/training/loop.py
        - src/gte/training/optimiser.py
        - src/gte/training/predict.py
        - src/gte/training/saved.py
        - src/gte/training/steps.py
        - src/gte/training/train.py
        - src/gte/vision/feed.py
        - src/gte/vision/store.py
      params:
        - models.${key}
        - settings.${item.arch}.${preset}
        - presets.${preset}.seeds
        - precision
      outs:
        - build/${dataset}/models/${key}
        - build/${dataset}/history/${key}.csv

  evaluate:
    foreach: ${models}
    do:
      cmd: ${python} $GTE_LAUNCHER stages/evaluate.py ${key}
      deps:
        - build/${dataset}/models/${key}
        - build/${dataset}/pairs
        - build/${dataset}/features/${item.features}
        - build/${dataset}/foils/${item.foils}
        - src/gte/models/${item.arch}.py
        - src/gte/layers/${item.layers}.py
        - stages/evaluate.py
        - src/gte/device.py
        - src/gte/distributed.py
        - src/gte/errors.py
        - src/gte/files.py
        - src/gte/formats.py
        - src/gte/params.py
        - src/gte/paths.py
        - src/gte/schema.py
        - src/gte/data/batch.py
        - src/gte/data/examples.py
        - src/gte/data/lexicon.py
        - src/gte/data/pairs.py
        - src/gte/data/records.py
        - src/gte/data/vocabulary.py
        - src/gte/layers/dropout.py
        - src/gte/layers/encoders.py
        - src/gte/layers/masked.py
        - src/gte/layers/stepwise.py
        - src/gte/models/base.py
        - src/gte/models/spec.py
        - src/gte/training/evaluate.py
        - src/gte/training/predict.py
        - src/gte/training/saved.py
        - src/gte/vision/feed.py
        - src/gte/vision/foils.py
        - src/gte/vision/store.py
      outs:
        - build/${dataset}/predictions/${key}.parquet

  plots:
    cmd: ${python} stages/plots.py
    deps:
      - build/${dataset}/predictions
      - build/${dataset}/history
      - build/${dataset}/pairs
      - build/${dataset}/dataset.json
      - build/${dataset}/tags.json
      - stages/plots.py
      - src/gte/console.py
      - src/gte/errors.py
      - src/gte/files.py
      - src/gte/formats.py
      - src/gte/params.py
      - src/gte/paths.py
      - src/gte/schema.py
      - src/gte/analysis/bootstrap.py
      - src/gte/analysis/comparison.py
      - src/gte/analysis/outcomes.py
      - src/gte/analysis/significance.py
      - src/gte/analysis/study.py
      - src/gte/analysis/tag_sets.py
      - src/gte/analysis/tagger.py
      - src/gte/data/delimited.py
      - src/gte/data/describe.py
      - src/gte/data/folder.py
      - src/gte/data/gold.py
      - src/gte/data/images.py
      - src/gte/data/pairs.py
      - src/gte/data/pictures.py
      - src/gte/data/records.py
      - src/gte/data/sheet.py
      - src/gte/data/snli.py
      - src/gte/data/structured.py
      - src/gte/data/tabular.py
      - src/gte/data/tags.py
      - src/gte/data/text.py
      - src/gte/data/tokens.py
      - src/gte/data/wordnet.py
      - src/gte/report/accuracy_tables.py
      - src/gte/report/data_tables.py
      - src/gte/report/paper.py
      - src/gte/report/plots.py
      - src/gte/report/table.py
      - src/gte/report/tag_tables.py
    params:
      - models
      - presets.${preset}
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
      - reports/${dataset}/plots
      - stages/tables.py
      - src/gte/console.py
      - src/gte/errors.py
      - src/gte/files.py
      - src/gte/formats.py
      - src/gte/params.py
      - src/gte/paths.py
      - src/gte/schema.py
      - src/gte/analysis/bootstrap.py
      - src/gte/analysis/comparison.py
      - src/gte/analysis/outcomes.py
      - src/gte/analysis/provenance.py
      - src/gte/analysis/significance.py
      - src/gte/analysis/study.py
      - src/gte/analysis/tag_sets.py
      - src/gte/analysis/tagger.py
      - src/gte/data/delimited.py
      - src/gte/data/describe.py
      - src/gte/data/folder.py
      - src/gte/data/gold.py
      - src/gte/data/images.py
      - src/gte/data/pairs.py
      - src/gte/data/pictures.py
      - src/gte/data/records.py
      - src/gte/data/sheet.py
      - src/gte/data/snli.py
      - src/gte/data/structured.py
      - src/gte/data/tabular.py
      - src/gte/data/tags.py
      - src/gte/data/text.py
      - src/gte/data/tokens.py
      - src/gte/data/wordnet.py
      - src/gte/report/accuracy_tables.py
      - src/gte/report/data_tables.py
      - src/gte/report/escape.py
      - src/gte/report/page.py
      - src/gte/report/paper.py
      - src/gte/report/render.py
      - src/gte/report/supplement.py
      - src/gte/report/table.py
      - src/gte/report/tag_tables.py
      - src/gte/vision/store.py
    params:
      - models
      - presets.${preset}
      - settings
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
      - stages/headline.py
      - src/gte/console.py
      - src/gte/errors.py
      - src/gte/files.py
      - src/gte/formats.py
      - src/gte/params.py
      - src/gte/paths.py
      - src/gte/schema.py
      - src/gte/analysis/outcomes.py
      - src/gte/analysis/study.py
      - src/gte/analysis/tag_sets.py
      - src/gte/analysis/tagger.py
      - src/gte/data/delimited.py
      - src/gte/data/describe.py
      - src/gte/data/folder.py
      - src/gte/data/gold.py
      - src/gte/data/images.py
      - src/gte/data/pairs.py
      - src/gte/data/pictures.py
      - src/gte/data/records.py
      - src/gte/data/sheet.py
      - src/gte/data/snli.py
      - src/gte/data/structured.py
      - src/gte/data/tabular.py
      - src/gte/data/tags.py
      - src/gte/data/text.py
      - src/gte/data/tokens.py
      - src/gte/data/wordnet.py
      - src/gte/report/headline.py
    params:
      - model
    outs:
      - reports/metrics.json: {cache: false}
      - reports/accuracy.csv: {cache: false}
      - reports/training.csv: {cache: false}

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
