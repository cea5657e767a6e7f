# Needs only Python 3.11 or later. Everything is installed into .venv.
PYTHON ?= python3
BIN = .venv/bin

.PHONY: example test lint benchmark

example: .venv/installed
	$(BIN)/tuner tune configs/breast_cancer.yaml

test: .venv/installed-test
	$(BIN)/pytest --numprocesses auto --maxprocesses 4

lint: .venv/installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: .venv/installed-benchmark
	$(BIN)/python -m benchmarks.forest_speed

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@ .venv/installed
