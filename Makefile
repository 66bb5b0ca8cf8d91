# The binary is built with -trimpath. Tests and linters share its compiled packages only if they are too.
export GOFLAGS := $(filter-out -trimpath,$(shell go env GOFLAGS)) -trimpath

# With NO_SKIPS=1, a test that skips is a failure, unless it lacks a GPU or ../shared.
ifdef NO_SKIPS
go_test := python scripts/skips.py go test -json
export PYTHONPATH := $(CURDIR)/scripts
export PYTEST_PLUGINS := skips
else
go_test := go test
endif
# Some tests read Go's source, whose place -trimpath has left out of them.
# make lint runs all of go vet, and the part that go test runs would analyse every dependency again.
go_test := GOROOT="$$(go env GOROOT)" scripts/with-tools.sh test $(go_test) -vet=off

.PHONY: build dist lab test race lint check-generated bench bench-cpu bench-kernel bench-scalar bench-networks

# Build bin/gokernel.
build:
	scripts/build.sh bin/gokernel

# Build the release archive in dist/, for glibc 2.28 and later.
dist:
	scripts/dist.sh

# Open the example notebook in JupyterLab, as in: make lab LAB_FLAGS=--port=9000
lab: build
	scripts/lab.sh $(LAB_FLAGS)

# Run the Go tests and the end-to-end tests. Neither needs a GPU.
test: build
	-scripts/install-tools.sh cuda12 # without conda, the tests that need it skip
	$(go_test) ./...
	scripts/with-tools.sh test python -m pytest $(PYTEST_FLAGS) tests

# Run the engine's tests under the race detector, and those of the interpreter that use several goroutines.
# All of the interpreter's take half an hour there: make race RACE_TESTS=.
RACE_TESTS := Goroutine|Interrupt|Lock|Pulled|Checkpoint|BySpilling
race:
	$(go_test) -race ./internal/compute/engine ./internal/memory/...
	$(go_test) -race -timeout 1h -run '$(RACE_TESTS)' ./interp ./tensor ./nn

# Check that go generate would change nothing.
check-generated:
	scripts/check-generated.sh

# Check the formatting, and lint the Go and the Python.
lint:
	scripts/with-tools.sh lint scripts/lint.sh

# Time the kernel beside ipykernel, and after a long session.
bench-kernel: build
	scripts/with-tools.sh bench python bench/kernel_speed.py bin/gokernel

# Time plain Go in cells beside CPython.
bench-scalar: build
	scripts/with-tools.sh bench python bench/scalar_speed.py bin/gokernel

# Time the solvers beside PyTorch and JAX. The python3 on PATH needs jupyter_client and CUDA builds of both.
bench: build
	python3 bench/solver_speed.py

# Time training beside PyTorch, with the same python3.
bench-networks: build
	python3 bench/network_speed.py

# Time the solvers on the CPU, beside eager PyTorch.
bench-cpu: build
	scripts/with-tools.sh test python bench/solver_speed.py --cpu
