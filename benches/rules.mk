# Both targets install peers under build/peers, which takes gigabytes, so `make test` runs neither.
PYTHON ?= python3

.PHONY: bench test-peers lint-benches require-data

require-data:
	@test -d "$(DATA)" || { echo "set DATA to the folder of public data; see docs/benchmarks.md" >&2; exit 2; }

# The programs that time each binding need its toolchain, so they are built only when that workload will run.
BENCH_HOSTS := $(if $(filter bindings,$(or $(WORKLOADS),bindings)),build/parity/cpp build/parity/go install-python)

bench: require-data stage $(BENCH_HOSTS)
	@$(PYTHON) benches/run.py "$(DATA)" $(WORKLOADS) --prefix "$(STAGE)"

test-peers: require-data stage
	python=$$($(PYTHON) benches/environments.py neuralprophet) && \
	    env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE \
	    "$$python" -m pytest -c tests/peers/pytest.ini tests/peers --binary="$(STAGE)/bin/ferrocast" --data="$(DATA)"

lint: lint-benches
# mypy sees only the driver: the other scripts import peers that are not installed beside it.
lint-benches: $(VENV)/ready
	$(CC) -std=c99 $(STRICT) -fsyntax-only -Iinclude benches/*.c
	"$(VENV)/bin/ruff" format --check --isolated --line-length 120 benches tests/peers
	"$(VENV)/bin/ruff" check --isolated --line-length 120 --target-version py311 --select B,E,F,I,SIM,UP,W \
	    --config 'src = ["benches", "tests/peers"]' benches tests/peers
	"$(VENV)/bin/mypy" benches/run.py
