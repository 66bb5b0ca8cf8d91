# go-nvml calls functions that NVIDIA's header marks as deprecated. Starting
# from Go's own value keeps its default optimisation flags.
quiet := -Wno-deprecated-declarations
export CGO_CFLAGS := $(filter-out $(quiet),$(shell go env CGO_CFLAGS)) $(quiet)

# The binary is built with -trimpath. Tests and linters share its compiled packages only if they are too.
export GOFLAGS := $(filter-out -trimpath,$(shell go env GOFLAGS)) -trimpath

.PHONY: build dist lab test lint bench bench-cpu bench-kernel bench-networks

# Build bin/gokernel.
build:
	scripts/build.sh bin/gokernel

# Build the release archive in dist/.
dist:
	scripts/dist.sh

# Open the example notebook in JupyterLab, as in: make lab LAB_FLAGS=--port=9000
lab: build
	scripts/lab.sh $(LAB_FLAGS)

# Run the Go tests and the end-to-end tests. Neither needs a GPU.
# Some read Go's source, whose place -trimpath has left out of them.
test: build
	GOROOT="$$(go env GOROOT)" scripts/with-tools.sh test go test ./...
	scripts/with-tools.sh test python -m pytest tests

# Check the formatting, and lint the Go and the Python.
lint:
	scripts/with-tools.sh lint scripts/lint.sh

# Time the kernel beside ipykernel, and after a long session.
bench-kernel: build
	scripts/with-tools.sh bench python bench/kernel_speed.py bin/gokernel

# Time the solvers beside PyTorch. The python3 on PATH needs jupyter_client and a CUDA build of PyTorch.
bench: build
	python3 bench/solver_speed.py

# Time training beside PyTorch, with the same python3.
bench-networks: build
	python3 bench/network_speed.py

# Time the solvers on the CPU, beside NumPy.
bench-cpu: build
	scripts/with-tools.sh bench python bench/solver_speed.py --cpu
