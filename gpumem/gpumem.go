// Package gpumem reads and limits the memory that tensors take on the device, which is the CPU's
// where there is no GPU. All figures are bytes.
//
// Allocated is what live tensors take, each rounded up to 512 bytes. Reserved is all that is held
// from the driver for tensors: allocated, the cache, and rounding. Host copies count for neither.
//
// Reading a figure first computes what the running cell has pending, so it panics if that runs out of memory,
// as it does if the GPU cannot be used. It opens no context otherwise. In a compiled program, a tensor may take
// no memory until it is read.
package gpumem

import (
	"fmt"

	"gokernel/internal/compute/engine"
	"gokernel/internal/memory/alloc"
)

// ErrOutOfMemory is wrapped by every error and panic for want of memory.
var ErrOutOfMemory = alloc.ErrExhausted

// Total returns the size of the device's memory.
func Total() int64 { return read((*engine.Engine).Describe).Total }

// Available returns how much more tensors could take: what is free on the device or in the cache, within the limit.
func Available() int64 { return read((*engine.Engine).Describe).Available() }

// Allocated returns what live tensors take.
func Allocated() int64 { return read((*engine.Engine).Stats).Allocated }

// Reserved returns what is held from the driver for tensors.
func Reserved() int64 { return read((*engine.Engine).Stats).Reserved }

// Peak returns the most that has been allocated since ResetPeak, work areas of libraries included.
func Peak() int64 { return read((*engine.Engine).Stats).Peak }

// ResetPeak starts a new peak from what is allocated now.
func ResetPeak() {
	flush()
	engine.Current().ResetPeak()
}

// SetLimit puts a hard cap on Reserved; 0 lifts it. A limit below what live tensors need is refused.
func SetLimit(bytes int64) error {
	if bytes < 0 {
		return fmt.Errorf("a memory limit cannot be negative, and got %d", bytes)
	}
	flush()
	return engine.Current().SetLimit(bytes)
}

// EmptyCache gives back all memory that no reachable tensor needs, the libraries' plans and handles included.
func EmptyCache() {
	flush()
	engine.Current().ReleaseUnused()
}

func read[T any](figures func(*engine.Engine) (T, error)) T {
	flush()
	result, err := figures(engine.Current())
	if err != nil {
		panic(err)
	}
	return result
}

func flush() {
	if err := engine.Flush(); err != nil {
		panic(err)
	}
}
