# go-nvml calls functions that NVIDIA's header marks as deprecated. Starting
# from Go's own value keeps its default optimisation flags.
export CGO_CFLAGS := $(shell go env CGO_CFLAGS) -Wno-deprecated-declarations

.PHONY: build lab test lint bench-kernel

# Build bin/gokernel.
build:
	go build -o bin/gokernel ./cmd/gokernel

# Open the example notebook in JupyterLab, as in: make lab LAB_FLAGS=--port=9000
lab: build
	scripts/lab.sh $(LAB_FLAGS)

# Run the Go tests and the end-to-end tests. Neither needs a GPU.
test: build
	scripts/with-tools.sh test go test ./...
	scripts/with-tools.sh test python -m pytest tests

# Check the formatting, and lint the Go and the Python.
lint:
	scripts/with-tools.sh lint scripts/lint.sh

# Time the kernel beside ipykernel, and after a long session.
bench-kernel: build
	scripts/with-tools.sh bench python bench/kernel/compare.py bin/gokernel
