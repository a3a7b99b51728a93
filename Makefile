# make demo   enlarge a photo and write upscale.png; PHOTO=path takes your own
# make test   run the suite on a WebGPU adapter, under the baseline profile, and on cpu;
#             tests marked `once` run only on the adapter
# make lint   ruff and strict mypy
# Each installs what it needs into .venv first.

PYTHON ?= python3
WORKERS ?= 2
VENV := .venv
BIN := $(VENV)/bin
PYTEST := $(BIN)/python -m pytest -n $(WORKERS)
HAS_ADAPTER := $(BIN)/python -c 'import gputensor as gt; raise SystemExit(all(d.name == "cpu" for d in gt.devices()))'

# Compiling all of PyTorch and JAX would triple the install, so Python caches only what it imports.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint adapter

demo: $(VENV)/demo.installed
	$(BIN)/python examples/upscale.py $(if $(PHOTO),-- "$$PHOTO")

# With GPUTENSOR_DEVICE empty, the suite takes the best adapter, and fails if there is none.
test: adapter
	GPUTENSOR_DEVICE= GPUTENSOR_PROFILE= $(PYTEST)
	GPUTENSOR_DEVICE= GPUTENSOR_PROFILE=baseline $(PYTEST) -m "not once"
	GPUTENSOR_DEVICE=cpu GPUTENSOR_PROFILE= $(PYTEST) -m "not once"

lint: $(VENV)/lint.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

adapter: $(VENV)/test.installed
	@if ! $(HAS_ADAPTER) && command -v apt-get >/dev/null; then \
		echo "No WebGPU adapter. Installing mesa-vulkan-drivers with apt-get: it has one that runs on the CPU."; \
		sudo=$$([ "$$(id -u)" = 0 ] || echo sudo); \
		$$sudo apt-get update; \
		$$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends mesa-vulkan-drivers; \
	fi
	@$(HAS_ADAPTER) || { \
		echo "No WebGPU adapter, so the kernels cannot be tested. Install your GPU's driver, or Mesa's lavapipe." >&2; \
		exit 1; }

# One stamp for each extra of pyproject.toml.
$(VENV)/%.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/python -m pip install --quiet --no-compile --disable-pip-version-check --editable ".[$*]"
	@touch $@

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || { \
		echo "gputensor needs Python 3.11 or later. Name one, as in: make PYTHON=python3.12 $(MAKECMDGOALS)" >&2; \
		exit 1; }
	@$(PYTHON) -c 'import ensurepip, venv' 2>/dev/null || { \
		echo "$(PYTHON) cannot make a virtual environment. On Debian or Ubuntu: sudo apt-get install python3-venv" >&2; \
		exit 1; }
	$(PYTHON) -m venv $(VENV)
