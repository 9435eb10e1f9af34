# Both targets install peers under build/peers, which takes gigabytes, so `make test` runs neither.
PYTHON ?= python3

# The Python package, unpacked where every peer's environment can import it.
PACKAGE := $(CURDIR)/build/package

.PHONY: bench package test-peers test-peers-neuralprophet test-peers-loaders test-peers-deep lint-benches require-data

require-data:
	@test -d "$(DATA)" || { echo "set DATA to the folder of public data; see docs/benchmarks.md" >&2; exit 2; }

package: install-python
	rm -rf "$(PACKAGE)"
	$(PYTHON) -m zipfile --extract build/wheel/*.whl "$(PACKAGE)"

# The programs that time each binding need its toolchain, so they are built only when that workload will run.
BENCH_HOSTS := $(if $(filter bindings,$(or $(WORKLOADS),bindings)),build/parity/cpp build/parity/go)

bench: require-data stage package $(BENCH_HOSTS)
	@$(PYTHON) benches/run.py "$(DATA)" $(WORKLOADS) --prefix "$(STAGE)" --package "$(PACKAGE)"

# Each group of peers has an environment of its own: NeuralProphet needs an older PyTorch than the others do.
peer-tests = python=$$($(PYTHON) benches/environments.py $(1)) && \
    env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE PYTHONPATH="$(PACKAGE)" \
    "$$python" -m pytest -c tests/peers/pytest.ini --binary="$(STAGE)/bin/ferrocast" --data="$(DATA)"

test-peers: test-peers-neuralprophet test-peers-loaders test-peers-deep

test-peers-neuralprophet: require-data stage package
	$(call peer-tests,neuralprophet) tests/peers --ignore=tests/peers/loaders --ignore=tests/peers/deep

test-peers-loaders: require-data stage package
	$(call peer-tests,loaders) tests/peers/loaders

test-peers-deep: require-data stage package
	$(call peer-tests,deep) tests/peers/deep

lint: lint-benches
# mypy sees only the driver: the other scripts import peers that are not installed beside it.
lint-benches: $(VENV)/ready
	$(CC) -std=c99 $(STRICT) -fsyntax-only -Iinclude benches/*.c
	"$(VENV)/bin/ruff" format --check --isolated --line-length 120 benches tests/peers
	"$(VENV)/bin/ruff" check --isolated --line-length 120 --target-version py311 --select B,E,F,I,SIM,UP,W \
	    --config 'src = ["benches", "benches/peers", "tests/peers", "tests/peers/*", "bindings/python"]' benches tests/peers
	"$(VENV)/bin/mypy" benches/run.py
