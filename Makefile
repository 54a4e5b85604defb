BUF        := go run github.com/bufbuild/buf/cmd/buf@v1.75.0
LINT       := go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
GORELEASER := go run github.com/goreleaser/goreleaser/v2@v2.17.0
ACTIONLINT := go run github.com/rhysd/actionlint/cmd/actionlint@v1.7.12
# grpcnotrace leaves out gRPC's debugging pages, whose templates make the linker keep every method.
PROGRAMS   := -trimpath -tags grpcnotrace -ldflags '-s -w' ./host/cmd/... ./plugins/cmd/...

# Tests are built as the programs are, so that a library is compiled once. `make lint` vets them.
# Go's cache cannot see that a test builds and runs programs, hence -count.
TEST    := go test -trimpath -tags grpcnotrace -vet=off -count=1 -timeout 30m
TESTED   = $(shell go list -f '{{if or .TestGoFiles .XTestGoFiles}}{{.ImportPath}}/{{end}}' ./... | sed 's|.*/carryover/|./|')
# The race detector slows a parser tenfold, so it runs where code or tests start a goroutine or hold a
# mutex. The end-to-end tests give it to the servers that they start.
CONCURRENT = $(filter-out %/e2e/,$(sort $(dir $(shell grep -lE '^[[:space:]]+go |\.Go[^[:alnum:]]|Mutex' $(addsuffix *.go,$(TESTED))))))

SEED     ?= 1
FUZZTIME ?= 10s

.PHONY: build install demo picture test test-plain test-concurrent lint generate bench soak fuzz dist dist-native test-dist test-clients

build:
	CGO_ENABLED=0 go build -o bin/ $(PROGRAMS)

install:
	CGO_ENABLED=0 go install $(PROGRAMS)

demo: build
	CGO_ENABLED=0 go run -trimpath -tags dev ./host/demo bin

# Chromium starts as root only without its sandbox.
picture: build
	work=$$(mktemp -d) && trap 'rm -rf "$$work"' EXIT && \
	CGO_ENABLED=0 go run -trimpath -tags dev ./host/demo bin "$$work/pages" >/dev/null && \
	HOME="$$work" chromium --headless --disable-gpu --disable-background-networking --disable-component-update --hide-scrollbars \
		$$([ "$$(id -u)" = 0 ] && echo --no-sandbox) --user-data-dir="$$work/chromium" \
		--window-size=860,500 --screenshot=docs/pages.png "file://$$work/pages/index.html"

# RACE=1 adds the race detector, which needs a C compiler and compiles every library a second time.
test:
ifdef RACE
	$(MAKE) -j2 test-plain test-concurrent
else
	CGO_ENABLED=0 $(TEST) ./...
endif

test-plain:
	CGO_ENABLED=0 CARRYOVER_TEST_RACE=1 $(TEST) $(filter-out $(CONCURRENT),$(TESTED))

test-concurrent:
	CGO_ENABLED=1 $(TEST) -race $(CONCURRENT)

lint:
	go vet -tags dev,shipping ./...
	$(LINT) run
	$(ACTIONLINT)

generate:
	cd proto && $(BUF) generate
	go generate ./plugins/internal/secrets
	go test -count=1 ./host/e2e -run '^(TestToolDefinitions|TestSamplesAreWhatInitWrites)$$' -update

# RUN picks scenes, such as RUN=/project/_to_codex.
test-clients:
	go test -tags dev -count=1 -timeout 60m -v ./host/e2e/realclients -run '$(RUN)'

bench:
	go run -tags dev ./host/bench $(SUITES)

# `make test` runs the short form.
soak:
	go test -count=1 -timeout 60m -v ./host/e2e -run '^TestSoak' -soak.seed $(SEED) -soak.steps 400 -soak.calls 50000

fuzz:
	@grep -r --include='*_test.go' -o '^func Fuzz[A-Za-z]*' host plugins sdk | sed 's|/[^/]*:func | |' | while read -r package target; do \
		echo "$$package $$target"; go test "./$$package" -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 1s || exit 1; \
	done

dist:
	$(GORELEASER) release --snapshot --clean
	go run -tags dev ./host/dist

dist-native:
	$(GORELEASER) build --snapshot --clean --single-target
	go run -tags dev ./host/dist

test-dist: dist
	go test -tags shipping -count=1 -timeout 30m ./host/e2e -run '^TestShipped'
