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
      - ../src/gte/schema.py
      - ../src/gte/analysis/alignment.py
      - ../src/gte/analysis/bootstrap.py
      - ../src/gte/analysis/comparison.py
      - ../src/gte/analysis/outcomes.py
      - ../src/gte/analysis/provenance.py
      - ../src/gte/analysis/significance.py
      - ../src/gte/analysis/study.py
      - ../src/gte/analysis/tag_sets.py
      - ../src/gte/analysis/tagger.py
      - ../src/gte/data/authors.py
      - ../src/gte/data/delimited.py
      - ../src/gte/data/describe.py
      - ../src/gte/data/folder.py
      - ../src/gte/data/gold.py
      - ../src/gte/data/images.py
      - ../src/gte/data/pairs.py
      - ../src/gte/data/pictures.py
      - ../src/gte/data/predictions.py
      - ../src/gte/data/records.py
      - ../src/gte/data/sheet.py
      - ../src/gte/data/snli.py
      - ../src/gte/data/structured.py
      - ../src/gte/data/tabular.py
      - ../src/gte/data/tags.py
      - ../src/gte/data/text.py
      - ../src/gte/data/tokens.py
      - ../src/gte/data/wordnet.py
      - ../src/gte/published/comparison.py
      - ../src/gte/published/printed.py
      - ../src/gte/published/study.py
      - ../src/gte/published/tagging.py
      - ../src/gte/report/accuracy_tables.py
      - ../src/gte/report/data_tables.py
      - ../src/gte/report/escape.py
      - ../src/gte/report/page.py
      - ../src/gte/report/paper.py
      - ../src/gte/report/plots.py
      - ../src/gte/report/render.py
      - ../src/gte/report/supplement.py
      - ../src/gte/report/table.py
      - ../src/gte/report/tag_tables.py
    params:
      - sources
      - wordnet
    outs:
      - ../reports/published: {cache: false}
