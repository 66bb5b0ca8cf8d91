package rt

// The states that package ssa gives the body of a range over a function. A positive one is a way out of the loop.
const (
	bodyRunning  = -1
	loopFinished = -2
)

// BadYield panics as calling the body of a loop does, when the state that it is in forbids that.
func BadYield(state int) {
	const prefix = "range function continued iteration after "
	switch state {
	case bodyRunning:
		panic(runtimeError(prefix + "loop body panic"))
	case loopFinished:
		panic(runtimeError(prefix + "whole loop exit"))
	}
	panic(runtimeError(prefix + "function for loop body returned false"))
}

// SwallowedPanic panics as an iterator does that has recovered from a panic of the loop's body.
func SwallowedPanic() {
	panic(runtimeError("range function recovered a loop body panic and did not resume panicking"))
}
