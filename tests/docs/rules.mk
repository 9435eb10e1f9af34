# The manual's code runs against the staged installation and the installed wheel. run.py says what each fence means.
DOCS_FLAGS = --prefix="$(STAGE)" --rlib="$(abspath $(ARTIFACTS))/libferrocast.rlib"
DOCS_PEERS := test-docs-neuralprophet test-docs-loaders test-docs-deep

.PHONY: test-docs lint-docs $(DOCS_PEERS)

test-docs: install-python stage
	"$(VENV)/bin/pytest" tests/docs $(DOCS_FLAGS)

# The blocks that need a peer run in its environment, as part of `make test-peers`.
$(DOCS_PEERS:test-docs-%=test-peers-%): test-peers-%: test-docs-%

$(DOCS_PEERS): test-docs-%: package stage
	python=$$($(PYTHON) benches/environments.py $*) && env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE \
	    PYTHONPATH="$(PACKAGE)" "$$python" tests/docs/run.py --peers=$* $(DOCS_FLAGS)

# lint-python has ruff's checks of these files.
lint-docs: $(VENV)/ready
	"$(VENV)/bin/mypy" tests/docs
