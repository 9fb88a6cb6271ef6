# Reports from predictions alone: the paper's authors', and ours. This folder is a DVC project of its
# own, so `dvc repro` and `dvc status` in the one above work without these inputs.
vars:
  - python: PATH="$PWD/../.venv/bin:$PATH" PYTHONPATH=../src python -P

stages:
  published:
    cmd: ${python} ../stages/published.py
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

  ours:
    foreach: ${ours}
    do:
      cmd: ${python} ../stages/exported.py ${key}
      deps: ["ours/${key}", "${item}", ../stages/exported.py, ../src/gte]
      params: [wordnet]
      outs:
        - ../reports/${key}: {cache: false}

  gains:
    cmd: ${python} ../stages/gains.py vsnli-sample caption-check
    deps: [../reports/vsnli-sample, ../reports/caption-check, ../stages/gains.py, ../src/gte]
    outs:
      - ../reports/gains.png: {cache: false}
      - ../reports/gains.pdf: {cache: false}
