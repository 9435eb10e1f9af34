# One small program for each language, which check.py holds against each other. The benchmarks time them too.
PARITY := build/parity
PARITY_FLAGS := -O1 $(STRICT) -Wl,-rpath,"$(STAGE)/lib"
PARITY_LIBS := $$($(STAGE_ENV) pkg-config --cflags --libs ferrocast)

.PHONY: test-parity lint-parity

$(PARITY)/c: tests/parity/parity.c stage
	@mkdir -p $(@D)
	$(CC) -std=c99 $(PARITY_FLAGS) $< $(PARITY_LIBS) -o $@

# As C++20, since the other C++ tests are C++17.
$(PARITY)/cpp: tests/parity/parity.cpp stage
	@mkdir -p $(@D)
	$(CXX) -std=c++20 $(PARITY_FLAGS) $< $(PARITY_LIBS) -o $@

$(PARITY)/go: stage
	$(STAGE_ENV) $(GO) build -C tests/parity/go -buildvcs=false -ldflags='-r "$(STAGE)/lib"' -o "$(CURDIR)/$@"

test-parity: $(PARITY)/c $(PARITY)/cpp $(PARITY)/go install-python
	$(CARGO) build --locked --profile $(PROFILE) --example parity
	"$(VENV)/bin/python" tests/parity/check.py "$(STAGE)/bin/ferrocast" Rust=$(ARTIFACTS)/examples/parity \
	    C=$(PARITY)/c C++=$(PARITY)/cpp Go=$(PARITY)/go Python='"$(VENV)/bin/python" -X utf8 tests/parity/parity.py'

lint-parity: $(VENV)/ready
	"$(VENV)/bin/ruff" format --check tests/parity/*.py
	"$(VENV)/bin/ruff" check tests/parity/*.py
