GO ?= go
GO_MODULES := bindings/go examples/go tests/parity/go

.PHONY: test-go lint-go

# -count=1, because Go's test cache does not see the library change.
test-go: stage
	$(STAGE_ENV) $(GO) test -C bindings/go -count=1 -race ./...
	$(STAGE_ENV) GOEXPERIMENT=cgocheck2 $(GO) test -C bindings/go -count=1 ./...
	GO="$(GO)" sh bindings/go/outside-checkout.sh "$(STAGE)"

lint-go: stage
	@unformatted=$$(gofmt -l $(GO_MODULES)) && [ -z "$$unformatted" ] || { echo "run gofmt on $$unformatted"; exit 1; }
	for module in $(GO_MODULES); do $(STAGE_ENV) $(GO) vet -C $$module ./... || exit; done
