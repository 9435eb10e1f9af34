# The C tests run against the staged installation. The sanitizers also see what the library allocates.
SANITIZE ?= -fsanitize=address,undefined -fno-sanitize-recover=all
STRICT := -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Werror
SOAK_CYCLES ?= 100000
C_TESTS := $(patsubst %.c,build/%,$(wildcard tests/c/*.c))

.PHONY: test-c soak lint-c

build/tests/c/%: tests/c/%.c $(wildcard tests/c/*.h) stage
	@mkdir -p $(@D)
	$(CC) -std=c99 -g $(STRICT) $(SANITIZE) $< $$($(STAGE_ENV) pkg-config --cflags --libs ferrocast) -pthread -lm -o $@

test-c: $(C_TESTS)
	$(HEADER_TEST)
	sh tests/c/symbols.sh "$(STAGE)/lib" "$(ARTIFACTS)"
	for test in $(C_TESTS); do \
	    echo $$test && rm -rf $$test.files && mkdir $$test.files && \
	    (cd $$test.files && $(STAGE_ENV) "$(CURDIR)/$$test") || exit; \
	done
	$(MAKE) --no-print-directory install DESTDIR="$(CURDIR)/build/tests/c/destdir" PREFIX=/opt/ferrocast
	CC="$(CC)" sh tests/c/moved-prefix.sh build/tests/c/destdir/opt/ferrocast

# Without the sanitizers, or the C library's caches for each thread: both hold freed memory back.
soak: stage
	$(CC) -std=c99 -O1 $(STRICT) tests/c/soak.c $$($(STAGE_ENV) pkg-config --cflags --libs ferrocast) -lm -o build/soak
	work=$$(mktemp -d) && trap 'rm -rf "$$work"' EXIT && cd "$$work" && \
	$(STAGE_ENV) GLIBC_TUNABLES=glibc.malloc.tcache_count=0 "$(CURDIR)/build/soak" $(SOAK_CYCLES)

lint-c:
	$(CC) -std=c99 $(STRICT) -fsyntax-only -x c include/ferrocast.h
	$(CXX) -std=c++17 $(STRICT) -fsyntax-only -x c++ include/ferrocast.h
	$(CC) -std=c99 $(STRICT) -fsyntax-only -Iinclude examples/c/*.c tests/c/*.c benches/predictor.c
