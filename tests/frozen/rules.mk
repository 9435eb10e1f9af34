# The first release's programs, against the staged installation. They cannot be mended, so no warning is an error.
FROZEN := build/tests/frozen
FROZEN_V1 := $(CURDIR)/tests/frozen/v1
FROZEN_RUN = mkdir $(FROZEN)/$(1).files && cd $(FROZEN)/$(1).files && $(STAGE_ENV)

.PHONY: test-frozen

test-frozen: stage install-python
	"$(VENV)/bin/python" tests/frozen/names.py "$(STAGE)/bin/ferrocast"
	rm -rf $(FROZEN) && mkdir -p $(FROZEN)
	$(CC) -std=c99 $(SANITIZE) "$(FROZEN_V1)/program.c" $$($(STAGE_ENV) pkg-config --libs ferrocast) -lm -o $(FROZEN)/c
	$(CXX) -std=c++17 "$(FROZEN_V1)/program.cpp" $$($(STAGE_ENV) pkg-config --cflags --libs ferrocast) -o $(FROZEN)/cpp
	$(STAGE_ENV) $(GO) build -C "$(FROZEN_V1)/go" -buildvcs=false -o "$(CURDIR)/$(FROZEN)/go"
	$(call FROZEN_RUN,c) ../c
	$(call FROZEN_RUN,cpp) ../cpp
	$(call FROZEN_RUN,go) ../go
	$(call FROZEN_RUN,python) "$(VENV)/bin/python" "$(FROZEN_V1)/program.py"
	$(call FROZEN_RUN,sh) PATH="$(STAGE)/bin:$$PATH" sh "$(FROZEN_V1)/program.sh"
