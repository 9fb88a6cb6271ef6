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
      - ../src/gte/console.py
      - ../src/gte/errors.py
      - ../src/gte/files.py
      - ../src/gte/formats.py
      - ../src/gte/params.py
      - ../src/gte/paths.py
      - ../src/gte/roster.py
      - ../src/gte/schema.py
      - ../src/gte/switches.py
      - ../src/gte/threads.py
      - ../src/gte/analysis
      - ../src/gte/data
      - ../src/gte/published
      - ../src/gte/report
    params:
      - sources
      - wordnet
    outs:
      - ../reports/published: {cache: false}
