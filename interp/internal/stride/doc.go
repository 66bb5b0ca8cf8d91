// Package stride cuts an estimate's loops short, without changing what they would do to memory.
//
// A loop is watched in windows of one iteration. Once three in a row have made values of the same sizes
// and added the same number of bytes, it is steady, and iterations are skipped: its counters are moved
// on, and the engine accounts for what those iterations would have kept.
//
// A skip never passes an iteration that could differ. Probes report every comparison, integer division
// and element read in the loop and in what it calls. One that moves evenly tells when its outcome will
// change, so the skip stops short of that, and the loop's own condition is only one of them. Where
// outcomes recur, as those of i%100 == 0 do, the loop is also watched in windows of that many
// iterations, and whole periods are skipped in the same way.
//
// What moves unevenly cannot be foreseen. Such a loop is run to its end unless that would take many
// seconds, and then the report says what was not foreseen. A loop that makes no tensors is never skipped.
package stride
