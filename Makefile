PYTHON ?= $(shell cat .python-version)
UV := .uv/bin/uv
BIN := .venv/bin
CLUSTER ?= .cluster
INSTALLED := .venv/.installed

.PHONY: demo test cluster setup system lock starter accuracy learning scaling bench soak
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
	$(BIN)/python -m compileall -q sitesift
	$(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

# The stack of docker-compose.yml, without Docker.
cluster: setup
	@scripts/system.sh servers
	@exec $(BIN)/python -m scripts.cluster "$(CLUSTER)"

setup: $(INSTALLED)
	@scripts/system.sh browser
	@$(BIN)/python scripts/fetch_weights.py

system:
	@scripts/system.sh base

# uv finds the right Python, or downloads it. Started from /, since pyenv refuses to run here without that Python.
$(UV): | system
	cd / && python3 -m venv --clear "$(CURDIR)/.uv"
	.uv/bin/pip install --quiet uv==0.14.0

$(INSTALLED): export UV_SYSTEM_CERTS = true
$(INSTALLED): pyproject.toml constraints.txt .python-version | $(UV)
	@echo "Installing what is missing from .venv (from nothing: about 3 GB to download, 7 GB on disk)" >&2
	$(BIN)/python -V 2>&1 | grep -qF " $$(cat .python-version)." || $(UV) venv --clear --seed --python $(PYTHON) .venv
	$(UV) pip install --quiet --python $(BIN)/python --compile-bytecode --constraint constraints.txt --editable '.[dev]'
	@touch $@

# These need the corpus, as in `make starter DATA=path/to/corpus`.
starter: setup
	scripts/offline.sh $(BIN)/python -m benchmarks.build_starter --data "$(DATA)"
	scripts/offline.sh $(BIN)/python -m benchmarks.states.starter --data "$(DATA)"

accuracy: setup
	scripts/offline.sh $(BIN)/python -m benchmarks.accuracy --data "$(DATA)"
	scripts/offline.sh $(BIN)/python -m benchmarks.languages --data "$(DATA)"
	scripts/offline.sh $(BIN)/python -m benchmarks.states.accuracy --data "$(DATA)"

bench: setup
	@scripts/system.sh servers
	scripts/offline.sh $(BIN)/python -m benchmarks.speed --data "$(DATA)" $(OPTIONS)

soak: setup
	scripts/offline.sh $(BIN)/python -m benchmarks.soak $(OPTIONS)

scaling: setup
	@scripts/system.sh servers
	$(BIN)/python -m benchmarks.scale
	$(BIN)/python -m benchmarks.scale --database sqlite
	scripts/offline.sh $(BIN)/python -m benchmarks.ceiling --data "$(DATA)"
	$(BIN)/python -m benchmarks.faults

learning: setup
	$(BIN)/python -c 'from sitesift.models.published.image_networks import PRETRAINED; PRETRAINED["resnet18"].folder()'
	scripts/offline.sh $(BIN)/python -m benchmarks.learning --data "$(DATA)"
	scripts/offline.sh $(BIN)/python -m benchmarks.adapting --data "$(DATA)"

# Pins the versions that are now in .venv.
lock:
	$(BIN)/pip list --format=freeze --exclude-editable --exclude pip --exclude setuptools > constraints.txt
