# Needs only Python 3.15 or later. Everything is installed into .venv.
# The benchmarks also need Python 3.14, for the peers that have no later build. Those go into .venv-peers.
PYTHON ?= python3
PEERS_PYTHON ?= python3.14
BIN = .venv/bin

NEW_ENOUGH = import sys; print(sys.version_info >= (3, 15))
ifneq ($(wildcard .venv),)
# A .venv whose Python was upgraded under it has the new version, but no longer finds its packages.
ifneq ($(shell $(BIN)/python -c 'import pip; $(NEW_ENOUGH)' 2>/dev/null),True)
$(error .venv is not a working environment of Python 3.15 or later. Delete it and run make again)
endif
else ifneq ($(shell $(PYTHON) -c '$(NEW_ENOUGH)' 2>/dev/null),True)
$(error Python 3.15 or later is needed, but $(PYTHON) is $(or $(shell $(PYTHON) -V 2>&1 | grep ^Python),missing). Name another, as in: make PYTHON=python3.15)
endif

.PHONY: example test lint benchmark peers onnxruntime

example: .venv/installed
	$(BIN)/tuner tune configs/breast_cancer.yaml

test: .venv/installed-test
	$(BIN)/pytest --numprocesses auto --maxprocesses 4

lint: .venv/installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: .venv/installed-benchmark peers
	$(BIN)/python -m benchmarks.forest_speed

peers: .venv-peers/installed

# The one peer that the tests need.
onnxruntime: .venv-peers/installed-onnxruntime

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@ .venv/installed

.venv-peers/bin/python:
	@$(PEERS_PYTHON) -V >/dev/null 2>&1 || { echo "The peers need Python 3.14. Name it, as in: make peers PEERS_PYTHON=/path/to/python3.14" >&2; exit 1; }
	$(PEERS_PYTHON) -m venv .venv-peers

.venv-peers/installed-onnxruntime: benchmarks/peers-requirements.txt | .venv-peers/bin/python
	.venv-peers/bin/python -m pip install --quiet --constraint $< onnxruntime
	touch $@

.venv-peers/installed: benchmarks/peers-requirements.txt | .venv-peers/bin/python
	.venv-peers/bin/python -m pip install --quiet --requirement $<
	touch $@
