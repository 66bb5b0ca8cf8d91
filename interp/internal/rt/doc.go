// Package rt is what lowered code runs on: frames, deferred calls, interrupts, the counting of tensor
// references, and the operations that the interpreter is not trusted with.
//
// # Who holds a tensor
//
// A frame holds the tensors that were live at its last [Frame.Keep]. It borrows its arguments, but
// for those that its caller is done with and hands over (handover.go).
// A place in memory, such as a notebook variable, field, element or captured variable, holds the
// tensor that [Frame.Store] put there. Everything else is a temporary in the goroutine's pool: a new
// tensor, a call's result, or one that has just been overwritten. Only Keep and the end of a frame
// drain the pool, so nothing is released between two of those.
//
// A container that becomes garbage gives its holds back at the next sweep (sweep.go), if it is
// [Private]. Where a reference cannot be followed, as into a channel or compiled code, its hold is never
// given back. The engine's collection then finds the tensor. Package reflect could copy any reference
// that is not private, so once a cell has had a reflect.Value, only private places give their holds back.
//
// Frames are Go calls, so a panic or an interrupt releases what they hold as it unwinds them.
//
// # After a failure
//
// Each goroutine logs the old value of what it overwrites (undo.go) until a flush commits that (commit.go).
// If a flush fails or is abandoned instead, and that ends the goroutine, the old values go back (rollback.go).
// The log also has remarks on what it cannot put back, such as a channel operation, for the error to name.
// Code that recovers sees failures as if its work were not lazy (guard.go).
package rt
