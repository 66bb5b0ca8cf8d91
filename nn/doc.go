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
// [Optimizer.Step] differentiates a function and updates the optimiser's model, and [Optimizer.StepBatches] does so for
// several batches at once. Outside a step nothing is recorded, batch normalisation uses its running statistics, and
// dropout does nothing. [TrainMode] runs a model as a step would, and does not train it.
// A step is a transaction. If it is interrupted, panics or runs out of memory, then weights, statistics
// and the optimiser's state are all as they were before it.
//
// # Convolutions
//
// [Conv] and [ConvTranspose] take their kernel as a tensor, in PyTorch's layout. [Convolve] blurs by a PSF, as SciPy does.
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
