# Ray is half a gigabyte, so `make test` leaves it out.
.PHONY: test-ray

$(VENV)/ray-ready: $(VENV)/ready
	"$(VENV)/bin/python" -m pip install --quiet --no-compile --group ray
	touch "$@"

test-ray: install-python $(VENV)/ray-ready
	"$(VENV)/bin/pytest" -c tests/ray/pytest.ini tests/ray
