# The paper's tables from its authors' predictions. This folder is a DVC project of its own, so
# `dvc repro` and `dvc status` in the one above work without these inputs.
stages:
  published:
    cmd: PATH="$PWD/../.venv/bin:$PATH" PYTHONPATH=../src python -P ../stages/published.py
    deps:
      - printed.yaml
      - ${sources.predictions}
      - ${sources.data}/${sources.files.dev}
      - ${sources.data}/${sources.files.test}
      - ${sources.data}/${sources.files.hard}
      - ${sources.data}/${sources.files.auto_tags}
      - ${sources.data}/${sources.files.manual_tags}
      - ../stages/published.py
      - ../src/gte
    params:
      - sources
      - wordnet
    outs:
      - ../reports/published: {cache: false}
