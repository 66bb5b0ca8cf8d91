// Package tensor is n-dimensional arrays on a GPU, or on the CPU where there is none, whose memory
// takes care of itself.
//
// # Values
//
// A tensor never changes: every operation returns a new one, so best := x is a safe checkpoint and no
// slice aliases its parent. Names and meanings are NumPy's. Broadcasting and type promotion are
// PyTorch's, and a negative axis or index counts from the end.
//
// In a notebook's cells, operators stand for methods: x - 2*y is x.Sub(y.Mul(2)). Packages use the methods.
//
// # Laziness
//
// Shapes and types are checked at the call, but the work waits until a result is needed, and chains
// of elementwise operations, slices, pads, rolls and a trailing reduction then run as one kernel.
//
// # Memory
//
// In a notebook, a tensor's memory is released when nothing refers to it any longer. In a compiled
// program it is released by the enclosing [Scope], or else after a garbage collection, which the
// package forces when memory grows.
//
// # Errors
//
// Misuse panics with an [*Error] that names the shapes and types. Running out of memory panics with
// an error that wraps gpumem.ErrOutOfMemory. Reading and writing files return errors.
//
// All functions are safe for concurrent use. GOKERNEL_DEVICE (cpu, cuda or cuda:N) chooses the device.
//
//gokernel:borrows
//gokernel:lazy
package tensor
