# Each target installs what it needs into .venv, at the versions in constraints.txt.
# Without torch: make verify EXTRAS=dev
PYTHON ?= python3
EXTRAS ?= deep,dev
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
PYTEST := $(BIN)/pytest -n 2 --dist worksteal
comma := ,
INSTALLED := .venv/installed-$(subst $(comma),-,$(EXTRAS))

.PHONY: verify test test-all lint install wheel

verify: install
	$(BIN)/matchproof verify --out report

test: install $(if $(findstring deep,$(EXTRAS)),.venv/installed-integrations)
	$(PYTEST) -m "not slow"

test-all: test wheel
	$(PYTEST) -m slow

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Builds a wheel, and uses it in an environment of its own.
wheel:
	$(PYTHON) .ci/installs.py wheel

install: $(INSTALLED)

.venv/installed-%: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "matchproof needs Python 3.11 or newer: try make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet $(PIP_OPTIONS) --constraint constraints.txt --editable ".[$(subst -,$(comma),$*)]"
	@touch $@
