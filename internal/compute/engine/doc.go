// Package engine computes tensors lazily and decides how long their memory lives.
//
// # Values
//
// A Value starts as a recipe over other values and has no memory. Flush computes the values that are
// held, in as few kernels as it can, and a temporary that is fused away never gets memory at all.
// Results are written over inputs that nothing else needs, but only once every step has been compiled
// and has its memory. So a flush that fails leaves every computed value as it was; the values that it
// was asked for keep its error. Each iteration of a loop gives a graph of the same form, whose plan is cached.
//
// # Lifetime
//
// A value has two counts. Its holds are the places where it is kept, such as variables and fields:
// a held value is computed at the next flush. Its uses keep it alive without asking for it: they are
// the recipes that read it, and the Pool of the goroutine that made it. When both reach zero its
// memory is freed at once.
//
// A count that is never given back only delays that. The engine knows computed values through weak
// pointers alone, so Collect frees those that the program can no longer reach.
//
// # Estimates
//
// A Rehearsal runs all this on stand-ins for the devices, which only count. Whatever can change in a
// value belongs in its state, and a function that changes a value that it is given calls remember first.
//
// # Concurrency
//
// One lock guards the engine, and all its exported functions are safe for concurrent use.
package engine
