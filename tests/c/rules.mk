# The C tests run against the staged installation. The sanitizers also see what the library allocates.
SANITIZE ?= -fsanitize=address,undefined -fno-sanitize-recover=all
STRICT := -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Werror
C_TESTS := $(patsubst %.c,build/%,$(wildcard tests/c/*.c))

.PHONY: test-c lint-c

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

lint-c:
	$(CC) -std=c99 $(STRICT) -fsyntax-only -x c include/ferrocast.h
	$(CXX) -std=c++17 $(STRICT) -fsyntax-only -x c++ include/ferrocast.h
	$(CC) -std=c99 $(STRICT) -fsyntax-only -Iinclude examples/c/*.c tests/c/*.c benches/predictor.c
