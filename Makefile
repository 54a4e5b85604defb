BUF      := go run github.com/bufbuild/buf/cmd/buf@v1.75.0
LINT     := go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
PROGRAMS := ./host/cmd/... ./plugins/cmd/...

# The race detector needs a C compiler; the programs themselves never do.
RACE := $(shell command -v "$$(go env CC)" >/dev/null 2>&1 && [ "$$(go env CGO_ENABLED)" = 1 ] && echo -race)

.PHONY: build install test lint generate

build:
	CGO_ENABLED=0 go build -o bin/ $(PROGRAMS)

install:
	CGO_ENABLED=0 go install $(PROGRAMS)

test:
	go test $(RACE) -timeout 30m ./...

lint:
	$(LINT) run

generate:
	cd proto && $(BUF) generate
