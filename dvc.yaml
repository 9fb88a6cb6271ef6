# Each stage lists the source files that it imports, so an edit reruns what it affects and no more.
# tests/pipeline/test_definition.py compares these lists with the real imports.
vars:
  # The project's environment, and this checkout's own source even in a queued experiment's copy.
  - python: PATH="$PWD/.venv/bin:$PATH" PYTHONPATH=src python -P

stages:
  prepare:
    cmd: ${python} stages/prepare.py
    deps:
      - ${data_root}/${dataset}
      - stages/prepare.py
      - src/gte/console.py
      - src/gte/errors.py
      - src/gte/files.py
      - src/gte/formats.py
      - src/gte/params.py
      - src/gte/paths.py
      - src/gte/schema.py
      - src/gte/data/describe.py
      - src/gte/data/folder.py
      - src/gte/data/images.py
      - src/gte/data/pairs.py
      - src/gte/data/pictures.py
      - src/gte/data/snli.py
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

  features:
    cmd: ${python} stages/features.py
    deps:
      - build/${dataset}/images.parquet
      - stages/features.py
      - src/gte/console.py
      - src/gte/device.py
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
    cmd: ${python} stages/regions.py
    deps:
      - build/${dataset}/images.parquet
      - stages/regions.py
      - src/gte/console.py
      - src/gte/device.py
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
