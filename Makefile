PYTHON ?= python3
BIN := .venv/bin
CLUSTER ?= .cluster
INSTALLED := .venv/.installed

.PHONY: demo test cluster setup system lock starter accuracy
.NOTPARALLEL:

demo: setup
	$(BIN)/sitesift demo

test: setup
	@scripts/system.sh servers
	@scripts/system.sh compose
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest

# The stack of docker-compose.yml, without Docker.
cluster: setup
	@scripts/system.sh servers
	@exec $(BIN)/python -m scripts.cluster "$(CLUSTER)"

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

# Both need the corpus, as in `make starter DATA=path/to/corpus`.
starter: setup
	scripts/offline.sh $(BIN)/python -m benchmarks.build_starter --data "$(DATA)"

accuracy: setup
	scripts/offline.sh $(BIN)/python -m benchmarks.accuracy --data "$(DATA)"
	scripts/offline.sh $(BIN)/python -m benchmarks.languages --data "$(DATA)"

# Pins the versions that are now in .venv.
lock:
	$(BIN)/pip list --format=freeze --exclude-editable --exclude pip --exclude setuptools > constraints.txt
