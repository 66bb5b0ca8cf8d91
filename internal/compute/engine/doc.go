// Package engine computes tensors lazily and decides how long their memory lives.
//
// An Engine owns its devices, plans and figures. The package's functions act on the calling goroutine's
// engine, which is the process's default unless Enter or Run has said otherwise.
//
// # Values
//
// A Value starts as a recipe over other values and has no memory. Flush computes the values that are
// held, in as few kernels as it can, and a temporary that is fused away never gets memory at all.
//
// # Lifetime
//
// A value has two counts. Its holds are the places where it is kept, such as variables and fields:
// a held value is computed at the next flush. Its uses keep it alive without asking for it: they are
// the recipes that read it, and the Pool of the goroutine that made it. When both reach zero its
// memory is freed at once.
//
// A count that is never given back only delays that. During a collection the engine knows computed values
// through weak pointers alone, so Collect frees those that the program can no longer reach.
//
// # Flushes
//
// A flush is a transaction. It prepares every step and gets all its memory before it launches anything,
// so running out of memory leaves every computed value as it was. The values that it was asked for keep its error.
//
// An interrupt abandons a flush in the same way, at any time before it first writes over a value that
// may be wanted again. After that, the flush goes on to its end, and the caller does not wait for it.
//
// A flush whose graph is that of a recent one takes over its run; see repeat.go. An inner loop may put its flush off; see accumulate.go.
//
// # Concurrency
//
// All exported functions are safe for concurrent use. One short lock guards an engine's values and counts.
// Whatever compiles, computes, copies or waits is a job, which runs without it. A job pins the memory
// that it reads, and a flush claims the values that it will change: another goroutine waits only if it needs one of those.
//
// # Estimates
//
// An estimate is a Fork: a second engine, whose devices only count. It has its own copy of each older
// value that it meets, so the first engine notices nothing. It does not spill unless Fork.Spill says so.
package engine
