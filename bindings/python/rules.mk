# The tests import the wheel that is installed in build/venv, never the source tree.
PYTHON ?= python3
VENV := $(CURDIR)/build/venv
# With the default features, the wheel shares its compiled dependencies with every other build.
MATURIN_FLAGS := --locked --profile $(PROFILE) --features default

.PHONY: install-python test-python test-python-packaging lint-python

$(VENV)/ready: pyproject.toml
	$(PYTHON) -m venv "$(VENV)"
	"$(VENV)/bin/python" -m pip install --quiet "pip>=25.1"
	"$(VENV)/bin/python" -m pip install --quiet --no-compile --group dev
	touch "$@"

install-python: $(VENV)/ready
	rm -rf build/wheel
	"$(VENV)/bin/maturin" build $(MATURIN_FLAGS) --interpreter "$(VENV)/bin/python" --out build/wheel
	"$(VENV)/bin/python" -m pip install --quiet --force-reinstall --no-deps build/wheel/*.whl

test-python: install-python
	"$(VENV)/bin/pytest"

test-python-packaging: install-python
	CARGO="$(CARGO)" CARGO_TARGET_DIR="$(abspath $(or $(CARGO_TARGET_DIR),target))" PROFILE=$(PROFILE) \
	    MATURIN_PEP517_ARGS="$(MATURIN_FLAGS)" sh bindings/python/tests/packaging.sh

lint-python: $(VENV)/ready
	"$(VENV)/bin/ruff" format --check
	"$(VENV)/bin/ruff" check
	"$(VENV)/bin/mypy"
