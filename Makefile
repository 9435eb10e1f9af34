# make test, make lint, make install PREFIX=... Add PROFILE=dev for a build that is quicker to make.
PROFILE ?= release
CARGO ?= cargo
# FEATURES=lapack links the libraries and the command line with OpenBLAS.
FEATURES ?=

# Where cargo puts the libraries and the command line.
ARTIFACTS := $(or $(CARGO_TARGET_DIR),target)/$(PROFILE:dev=debug)
# The installation that the C, C++ and Go tests share, and the environment in which to find it.
STAGE := $(CURDIR)/build/prefix
STAGE_ENV := PKG_CONFIG_PATH="$(STAGE)/lib/pkgconfig" LD_LIBRARY_PATH="$(STAGE)/lib"
HEADER_PACKAGE := --manifest-path tests/header/Cargo.toml
HEADER_TEST := $(CARGO) test --locked $(HEADER_PACKAGE) --target-dir "$(or $(CARGO_TARGET_DIR),target)"
TARGETS ?= aarch64-apple-darwin x86_64-pc-windows-msvc

.PHONY: all test lint stage header options test-rust lint-rust test-neon test-lapack test-cargo-install check-targets clean
.DELETE_ON_ERROR:

all:
test: test-rust test-c test-cpp test-go test-python test-parity test-frozen test-docs
lint: lint-rust lint-c lint-cpp lint-go lint-python lint-parity lint-docs

stage:
	$(MAKE) --no-print-directory install DESTDIR= PREFIX="$(STAGE)"

header:
	FERROCAST_WRITE_HEADER=1 $(HEADER_TEST)

options:
	FERROCAST_WRITE_HEADER=1 $(CARGO) test --locked --test generated

test-rust:
	$(CARGO) test --locked

lint-rust:
	$(CARGO) fmt --check
	$(CARGO) fmt --check $(HEADER_PACKAGE)
	$(CARGO) clippy --locked --all-targets -- -D warnings

# The direct solver's tests, with LAPACK's Cholesky in place of faer's. Needs OpenBLAS.
test-lapack:
	$(CARGO) test --locked --features lapack --test training direct::

# The op cases on NEON, from any Linux host. Needs qemu-user, the aarch64 C compiler and that target's standard library.
# The tests that are left out take minutes under emulation, and reach no NEON kernel that the rest do not.
test-neon:
	CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc \
	CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER="qemu-aarch64 -L /usr/aarch64-linux-gnu" \
	    $(CARGO) test --locked --no-default-features --target aarch64-unknown-linux-gnu --lib -- device:: direct::vectors \
	    --skip threads_train_as_one_does --skip the_shapes_of_avx512

# Installs the command line from HEAD by its git URL, and runs the main job outside the checkout.
test-cargo-install:
	work=$$(mktemp -d) && trap 'rm -rf "$$work"' EXIT && cp examples/data/co2.csv "$$work" && cd "$$work" && \
	$(CARGO) install --locked --profile $(PROFILE) --git "file://$(CURDIR)" --root . \
	    --target-dir "$(abspath $(dir $(ARTIFACTS)))" ferrocast && \
	bin/ferrocast forecast co2.csv --horizon 104 | tail -n 1 | grep '^2003-12-27,37[0-9]\.'

# Needs only each target's standard library: the overrides skip the build scripts that want its C compiler.
check-targets:
	for target in $(TARGETS); do \
	    $(CARGO) check --locked --target $$target --config "target.$$target.zstd.rustc-link-lib=['zstd']" \
	        --config "target.$$target.libdeflate.rustc-link-lib=['deflate']" || exit; \
	done

clean:
	rm -rf build
	$(CARGO) clean

include packaging/rules.mk tests/c/rules.mk $(wildcard bindings/*/rules.mk) benches/rules.mk
include tests/frozen/rules.mk
include tests/parity/rules.mk tests/docs/rules.mk tests/cuda/rules.mk tests/mpi/rules.mk tests/ray/rules.mk fuzz/rules.mk
