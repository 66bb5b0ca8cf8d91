// Package estimate runs a cell on shapes alone, finds its peak memory, and takes the cell back.
// It reaches the rest of the interpreter through two hooks: lower.Hook and rt.Hook.
//
// # Passes
//
// A [Pass] runs the code once, on a fork of the engine. Each function is lowered again with probes when
// it is first called (emit*.go), so ordinary runs pay nothing for them. The memory that the function can
// reach is saved at that moment, and put back when the pass ends (snapshot*.go). [Explore] makes further
// passes, to try the other side of each branch on tensor values (choices.go). The last passes are
// trials of the way that needs most, under other bounds (trials.go).
//
// # Loops
//
// A loop is watched in windows of one iteration. It is steady once three windows in a row have made
// values of the same sizes and added the same number of bytes. Iterations are then skipped: the loop's
// counters are moved on, and the engine accounts for what those iterations would have kept.
//
// A skip must not pass an iteration that could differ. So probes report the comparisons, integer
// divisions and element reads in the loop and in all that it calls. A value that moves evenly tells when
// its outcome will change: for i == 5000, the skip stops just short of 5000. Where outcomes recur, as
// those of i%100 == 0 do, the loop is also watched in windows of 100 iterations, and whole periods are skipped.
//
// A value that moves unevenly, or that moves and goes into compiled code, cannot be foreseen. Such a loop
// is run to its end if the budget allows. Otherwise it is cut short, and the estimate is partial.
//
// In a trial of spilling, windows must also span a whole pass over any data that the loop cycles through (traffic.go).
//
// # Budgets
//
// Budgets count steps of work (steps.go), and never time, so that a report does not depend on load.
package estimate
