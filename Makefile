PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: repro paper test lint published install

repro: $(INSTALLED)
	$(BIN)/gte run

paper: $(INSTALLED)
	$(BIN)/gte download paper --to data/vsnli $(ARGS)
	$(BIN)/gte check --strict data/vsnli
	$(BIN)/gte run -S data_root=data -S dataset=vsnli -S preset=paper

test: $(INSTALLED)
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile $(ARGS)

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

published: $(INSTALLED)
	cd published && ../$(BIN)/dvc repro

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit("error: this needs Python 3.11 or later. Name one: make PYTHON=python3.11" if sys.version_info < (3, 11) else 0)'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --constraint constraints.txt --editable '.[dev]'
	touch $@
