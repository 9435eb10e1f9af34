# Fuzzers and sanitizers. They need a nightly compiler and builds of their own, so `make test` runs none of them.
NIGHTLY ?= +nightly
FUZZ_SECONDS ?= 600
FUZZERS ?= $(basename $(notdir $(wildcard fuzz/targets/*.rs)))

HOST = $(shell rustc $(NIGHTLY) --print host-tuple)
FUZZ = RUSTC_WRAPPER="$(CURDIR)/fuzz/rustc.sh" $(CARGO) $(NIGHTLY) fuzz
FUZZ_PACKAGE := --manifest-path fuzz/Cargo.toml
# The harness times each input itself. An input that trains hits so many counters that weighing them is too slow.
FUZZ_FLAGS := -timeout=0 -entropic=0 -reduce_inputs=0 -print_final_stats=1
FUZZ_FLAGS_calls := -use_counters=0 -max_len=200
FUZZ_FLAGS_config := -use_counters=0 -max_len=5000
FUZZ_FLAGS_csv := -dict=fuzz/tables.dict -max_len=1500
FUZZ_FLAGS_dates := -dict=fuzz/tables.dict -max_len=400

SANITIZED := $(CURDIR)/build/sanitized
# The tests that start threads, or have the library do so.
THREADED_TESTS := tests/c/threads.c tests/c/loader.c tests/c/soak.c

.PHONY: fuzz fuzz-build test-address test-threads lint-fuzz

# So that what is fuzzed has the dependencies that are shipped.
fuzz/Cargo.lock: Cargo.lock
	cp $< $@

fuzz-build: fuzz/Cargo.lock
	$(FUZZ) build --dev --target-dir fuzz/target

fuzz: $(FUZZERS:%=fuzz-%)

fuzz-%: fuzz/Cargo.lock
	$(FUZZ) run --dev --target-dir fuzz/target $* -- -max_total_time=$(FUZZ_SECONDS) $(FUZZ_FLAGS) \
	    $(or $(FUZZ_FLAGS_$*),-use_counters=0 -max_len=40000)

# Runs each program in a folder, in an empty folder of its own.
run-each = for test in $(1)/*.test; do \
    echo $$test && rm -rf $$test.files && mkdir $$test.files && (cd $$test.files && $$test) || exit; done

# The fuzzers' build of the library serves here too: the sanitizer's runtime ignores its counters.
test-address: LIBRARY = "$(CURDIR)/fuzz/target/$(HOST)/debug/deps/libferrocast.so"
test-address: fuzz-build
	rm -rf $(SANITIZED)/address && mkdir -p $(SANITIZED)/address
	for test in tests/c/*.c; do \
	    $(CC) -std=c99 -g $(SANITIZE) -Iinclude $$test $(LIBRARY) -pthread -lm \
	        -o $(SANITIZED)/address/$$(basename $$test).test || exit; \
	done
	$(CXX) -std=c++17 -g $(SANITIZE) -Iinclude -Ibindings/cpp/include \
	    $(filter-out %/old_library.cpp,$(wildcard $(CURDIR)/bindings/cpp/tests/*.cpp)) $(LIBRARY) \
	    -lgtest_main -lgtest -pthread -o $(SANITIZED)/address/cpp.test
	$(call run-each,$(SANITIZED)/address)

# The standard library is built again, or its locks would look like races. The runtime must be the Rust compiler's.
test-threads: RUNTIME = $(wildcard $(shell rustc $(NIGHTLY) --print target-libdir)/librustc-*_rt.tsan.a)
test-threads:
	RUSTFLAGS=-Zsanitizer=thread $(CARGO) $(NIGHTLY) rustc --locked -Zbuild-std --target $(HOST) \
	    --target-dir $(SANITIZED)/target --no-default-features --lib --crate-type cdylib
	rm -rf $(SANITIZED)/threads && mkdir -p $(SANITIZED)/threads
	for test in $(THREADED_TESTS); do \
	    $(CC) -std=c99 -g -fsanitize=thread -Iinclude -c $$test -o $(SANITIZED)/threads/test.o && \
	    $(CC) $(SANITIZED)/threads/test.o -rdynamic -Wl,--whole-archive $(RUNTIME) -Wl,--no-whole-archive \
	        $(SANITIZED)/target/$(HOST)/debug/libferrocast.so -pthread -lm \
	        -o $(SANITIZED)/threads/$$(basename $$test).test || exit; \
	done
	export TSAN_OPTIONS=die_after_fork=0 && $(call run-each,$(SANITIZED)/threads)

lint-rust: lint-fuzz
# With the library's own features, profile and folder, so that its dependencies are checked once for both.
lint-fuzz: fuzz/Cargo.lock
	$(CARGO) fmt --check $(FUZZ_PACKAGE)
	$(CARGO) clippy $(FUZZ_PACKAGE) --target-dir "$(or $(CARGO_TARGET_DIR),target)" --no-default-features \
	    --features ferrocast/cli \
	    $(foreach name,crc32fast memchr serde_json,--config profile.dev.package.$(name).opt-level=0) -- -D warnings
	$(CXX) -std=c++17 $(STRICT) -fsyntax-only -Iinclude fuzz/calls/calls.cpp
