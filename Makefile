PYTHON ?= python$(shell cat .python-version)
VENV ?= .venv

BIN := $(abspath $(VENV))/bin
INSTALLED := $(VENV)/.installed
DEMO := build/demo
DEMO_VENV := build/demo-venv
LAYOUT := build/lint
OLD_DUCKDB := $(abspath $(VENV))/duckdb-1.5

.PHONY: install demo test lint format docs constraints

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	test -x "$(BIN)/python" || $(PYTHON) -m venv "$(VENV)"
	"$(BIN)/python" -m pip --version || "$(BIN)/python" -m ensurepip
	"$(BIN)/python" -m pip install --disable-pip-version-check --constraint constraints.txt --editable ".[dev]"
	touch "$@"

# The demo has an environment of its own, without the tools and extras that only the tests need.
$(DEMO_VENV)/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv "$(DEMO_VENV)"
	"$(DEMO_VENV)/bin/python" -m pip install --disable-pip-version-check --constraint constraints.txt --editable .
	touch "$@"

demo: export RECSYS_WAREHOUSE := $(DEMO)/warehouse
demo: $(DEMO_VENV)/.installed
	rm -rf $(DEMO)
	"$(DEMO_VENV)/bin/recsys" generate $(DEMO)/data --shop
	"$(DEMO_VENV)/bin/recsys" build-features $(DEMO)/data/events.csv --items $(DEMO)/data/items.csv
	"$(DEMO_VENV)/bin/recsys" train
	"$(DEMO_VENV)/bin/recsys" explain --user 1 -k 8
	@echo "This shop is synthetic. Its warehouse is in $(RECSYS_WAREHOUSE)."

# The tests check that an older client opens the warehouse.
$(OLD_DUCKDB): | $(INSTALLED)
	"$(BIN)/python" -m pip install --disable-pip-version-check --no-deps --target "$@" "duckdb==1.5.*"

test: install $(OLD_DUCKDB)
	OLD_DUCKDB="$(OLD_DUCKDB)" "$(BIN)/python" -m pytest --numprocesses 3 --dist loadfile

docs: install
	"$(BIN)/python" docs/generate.py

# mypy and import-linter need cli/, sql/ and warehouse/ inside recsys/, as they are once installed.
lint: install
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	rm -rf $(LAYOUT)/recsys
	mkdir -p $(LAYOUT)/recsys
	cp -Rp recsys/. cli sql warehouse $(LAYOUT)/recsys
	cd $(LAYOUT) && "$(BIN)/mypy" --config-file "$(CURDIR)/pyproject.toml"
	cd $(LAYOUT) && "$(BIN)/lint-imports" "$(CURDIR)/pyproject.toml" --no-cache --no-logo
	"$(BIN)/sqlfluff" lint sql

format: install
	"$(BIN)/ruff" check --fix-only .
	"$(BIN)/ruff" format .
	"$(BIN)/sqlfluff" format sql

# Needs uv. Existing pins stay unless pyproject.toml rules them out.
constraints:
	uv pip compile pyproject.toml --extra dev --universal --python-version 3.14 --quiet --no-annotate \
		--custom-compile-command "make constraints" --output-file constraints.txt
