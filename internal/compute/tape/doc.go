// Package tape is reverse-mode differentiation over the engine's values.
//
// While Differentiate runs a function, each primitive operation that depends on a parameter records
// itself with a Rule. The tape keeps only the values that the rules will read, and does not ask for
// them to be computed: one that was fused away is fused into the backward pass again, from what it was made of.
//
// The backward pass lets go of each entry as it passes. It flushes where the forward pass did, so the
// iterations of an unrolled loop share a plan, and before each library call, so that memory falls as it goes.
//
// Inside a Checkpoint nothing is kept but the values that come from outside it. The backward pass redoes
// the recorded operations, and never calls the user's function again.
//
// Values know nothing of tapes, which refer to them by ID. So nothing of a tape outlives its call,
// unless Transposed has made it, to be passed over many times.
package tape
