PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: demo test setup system lock
.NOTPARALLEL:

demo: setup
	$(BIN)/sitesift demo

test: setup
	@scripts/system.sh servers
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest

setup: $(INSTALLED)
	@scripts/system.sh browser
	@$(BIN)/python scripts/fetch_weights.py

system:
	@PYTHON=$(PYTHON) scripts/system.sh base

$(INSTALLED): pyproject.toml constraints.txt | system
	@echo "Installing what is missing from .venv (from nothing: about 3 GB to download, 7 GB on disk)" >&2
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	@touch $@

# Pins the versions that are now in .venv.
lock:
	$(BIN)/pip list --format=freeze --exclude-editable --exclude pip --exclude setuptools > constraints.txt
