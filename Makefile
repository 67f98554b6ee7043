PYTHON ?= python3
BIN := .venv/bin
PIP := -m pip install --disable-pip-version-check --no-compile
INSTALL := $(BIN)/uv pip install --quiet --python=.venv --no-deps
PYTEST := $(BIN)/pytest --numprocesses=2 --dist=loadfile --no-loadscope-reorder
LOCK := $(BIN)/uv pip compile --quiet --universal --python-version=3.11 --no-annotate --custom-compile-command='make lock'
# From the environment, so that the shell sees a folder's name as it is.
export PICTURES
# Compiling every library would be most of the install, so it compiles only what a search imports.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run worker password test test-slow lint benchmarks lock reference lowest

run: .venv/installed
	@$(BIN)/lookalike serve $${PICTURES:+--pictures "$$PICTURES"} $(ARGS)

worker: .venv/installed
	@$(BIN)/lookalike worker

password: .venv/installed
	@$(BIN)/lookalike password

test: .venv/installed-dev
	$(PYTEST) -m 'not slow and not thorough' $(ARGS)

test-slow: .venv/installed-dev
	$(PYTEST) -m 'slow and not thorough' $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmarks: .venv/installed-dev reference .venv-imagededup/installed
	$(BIN)/python -m benchmarks $(ARGS)

# Keeps every version that still fits. ARGS=--upgrade takes the newest.
lock: | $(BIN)/uv
	$(LOCK) requirements.txt --constraints=requirements-platforms.txt --output-file=requirements.lock $(ARGS)
	$(LOCK) pyproject.toml --extra=dev --constraints=requirements.lock --output-file=requirements-dev.lock $(ARGS)

reference: .venv-reference/installed

lowest: .venv-lowest/installed

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

$(BIN)/uv: | $(BIN)/pip
	$(BIN)/python $(PIP) --quiet --constraint requirements-dev.lock uv

.venv/installed: pyproject.toml requirements.lock | $(BIN)/uv
	@echo 'Installing about 1.3 GB of libraries into .venv'
	@$(INSTALL) --requirements=requirements.lock --editable .
	@$(BIN)/python -c 'import webapp.server, numba, onnxruntime, sklearn.svm'
	@$(BIN)/python -m compileall -q lookalike webapp worker
	@touch $@

.venv/installed-dev: .venv/installed requirements-dev.lock
	$(INSTALL) --requirements=requirements-dev.lock
	@touch $@

.venv-reference/installed .venv-imagededup/installed: .venv-%/installed: requirements-%.txt
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python $(PIP) --requirement $<
	@touch $@

.venv-lowest/installed: pyproject.toml requirements.txt | .venv/installed-dev
	$(BIN)/uv venv --quiet --clear --python=$(PYTHON) .venv-lowest
	$(BIN)/uv pip install --quiet --python=.venv-lowest --resolution=lowest-direct --requirements=requirements.txt --editable .
	@touch $@
