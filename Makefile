PYTHON ?= python3
BIN := .venv/bin
# From the environment, so that the shell sees a folder's name as it is.
export PICTURES

.PHONY: run worker password test lint benchmarks

run: .venv/installed
	@$(BIN)/lookalike serve $${PICTURES:+--pictures "$$PICTURES"} $(ARGS)

worker: .venv/installed
	@$(BIN)/lookalike worker

password: .venv/installed
	@$(BIN)/lookalike password

test: .venv/installed-dev
	$(BIN)/pytest --numprocesses=2 --dist=loadfile $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmarks: .venv/installed-dev
	$(BIN)/python -m benchmarks $(ARGS)

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml requirements.txt | $(BIN)/pip
	$(BIN)/pip install --disable-pip-version-check --editable .
	@touch $@

.venv/installed-dev: pyproject.toml requirements.txt | $(BIN)/pip
	$(BIN)/pip install --disable-pip-version-check --editable '.[dev]'
	@touch $@ .venv/installed
