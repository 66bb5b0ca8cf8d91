// Package nn is layers, losses and optimisers for small networks and unrolled solvers. Names, formulas,
// initial weights and their layout are PyTorch's, and inputs are batch × channels × space.
//
// # Models
//
// A model is any Go value that leads to a [*Param] through fields, exported or not, pointers, slices,
// arrays, maps and interfaces. So a layer of your own is a struct with a Forward method, whose fields
// are parameters and other layers. What only a closure refers to is not found.
//
// # Steps
//
// [Optimizer.Step] differentiates a function and updates the optimiser's model. That is the only
// training mode: outside a step nothing is recorded, and batch normalisation uses its running statistics.
// A step is a transaction. If it is interrupted, panics or runs out of memory, then weights, statistics
// and the optimiser's state are all as they were before it.
//
// # Memory
//
// Weights are updated in place, unless something else still refers to the old ones. Layers release
// their temporaries, and their results belong to the caller as those of package tensor do.
//
// # Errors
//
// Misuse panics with an [*Error]. Reading and writing files return errors.
package nn
