PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
export PATH := $(BIN):$(abspath static/node_modules/.bin):$(PATH)

.PHONY: run test lint lint-page format bench pictures bundle chromium

run: $(VENV)/installed
	$(BIN)/chalknet $(ARGS)

test: lint bundle chromium
	$(BIN)/pytest -n 2 --dist worksteal $(ARGS)

lint: $(VENV)/installed-dev lint-page
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lint-page: $(VENV)/installed-dev
	$(BIN)/python -m chalknet.web.schema | static/node_modules/.bin/json2ts --no-additionalProperties > static/src/protocol.ts
	static/node_modules/.bin/tsc -p static
	static/node_modules/.bin/biome check --error-on-warnings

format: $(VENV)/installed-dev
	$(BIN)/ruff check --fix --exit-zero --quiet .
	$(BIN)/ruff format .
	static/node_modules/.bin/biome check --write

bench: bundle chromium
	$(BIN)/python -m benchmarks $(ARGS)

pictures: bundle chromium
	$(BIN)/python -m scripts.pictures $(ARGS)
	$(BIN)/python -m scripts.reference

bundle: $(VENV)/installed-dev
	cd static && $(BIN)/node build.mjs

chromium: $(VENV)/installed-dev
	$(BIN)/python -m scripts.browser

$(BIN)/uv:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet uv

# Installing builds the page's bundle, so it is done again when the page changes.
$(VENV)/installed: pyproject.toml constraints.txt $(shell find static/src -type f ! -name protocol.ts) | $(BIN)/uv
	$(BIN)/uv pip install --python $(BIN)/python --compile-bytecode --reinstall-package chalknet -c constraints.txt -e .
	touch $@

$(VENV)/installed-dev: pyproject.toml constraints.txt static/package-lock.json | $(BIN)/uv
	$(BIN)/uv pip install --python $(BIN)/python --compile-bytecode -c constraints.txt -e ".[dev]"
	touch $@
