PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-lowest lint docs dist bench

demo: .venv/has-core
	$(BIN)/edgewise demo --overwrite

test: .venv/has-test
	$(BIN)/pytest

# pip cannot choose the lowest versions; uv can.
test-lowest: .venv/has-dist
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python build/lowest
	$(BIN)/uv pip install --quiet --compile-bytecode --python build/lowest \
		--resolution lowest-direct --editable ".[test]"
	build/lowest/bin/pytest

docs: .venv/has-docs
	$(BIN)/python -m pytest -p docs.tools.examples README.md docs
	$(BIN)/mkdocs build

dist: .venv/has-dist
	$(BIN)/uv build --python $(BIN)/python
	$(BIN)/twine check --strict dist/*

lint: .venv/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Both variables pin OpenBLAS to an older, slower kernel.
bench: .venv/has-bench
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE $(BIN)/python -m benchmarks $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".$(if $(filter core,$*),,[$*])"
	touch $@
