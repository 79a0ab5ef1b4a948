# Each target does its own set-up, on a machine with only Python 3.11+ and make.
PYTHON ?= python3
UV := .tools/uv/bin/uv
BIN := .venv/bin
# The folder of public pages, PDFs and retrieval sets that the benchmarks read; see docs/performance.md.
DATA ?= ../shared

.PHONY: demo test test-aws test-extras test-floors test-stack bench lint setup

demo: $(UV)
	@$(UV) sync --quiet --locked --inexact --no-dev --python $(INTERPRETER)
	@$(BIN)/sitefacts demo

test: lint
	$(BIN)/pytest -q -n 2

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test-aws: setup
	$(BIN)/pytest -q -n 2 -m "aws and not extras"

# Tests may reach only loopback, so the embedding model, React and Vue are downloaded first.
test-extras: setup
	$(BIN)/python -c 'from sitefacts.search.model_files import *; model_files(EmbeddingSettings())'
	$(BIN)/python -m testkit.script_shop
	$(BIN)/pytest -q -m extras

test-floors: $(UV)
	scripts/test-floors

test-stack: setup
	scripts/test-stack

bench: setup
	UV=$(UV) $(BIN)/python -m benchmarks $(DATA) $(ONLY)

setup: $(UV)
	$(UV) sync --quiet --locked --inexact --all-extras --compile-bytecode --python $(INTERPRETER)
	$(BIN)/python -m compileall -q layers/core testkit  # or each process that a test starts may compile them again

# uv needs the interpreter itself, not a version manager's shim.
INTERPRETER = "$$($(PYTHON) -c 'import sys; print(getattr(sys, "_base_executable", sys.executable))')"

$(UV):
	$(PYTHON) -m venv .tools/uv
	.tools/uv/bin/pip install --quiet "uv>=0.14,<0.15"
