// Package imaging is image metrics, filters and transforms for inverse problems. Their meanings and
// defaults are those of scikit-image, SciPy and PyWavelets.
//
// All of it is composed of the operations of package tensor. So it runs on a GPU or the CPU, takes part in
// estimates, and has gradients. The linear functions have adjoints, through tensor.Adjoint.
//
// A result is Float32 if the input is of integers, except that MedianFilter keeps the type.
// Misuse panics with an [*Error].
//
//gokernel:borrows
package imaging
