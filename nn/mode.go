package nn

import (
	"maps"

	"github.com/petermattis/goid"

	"gokernel/internal/compute/tape"
	"gokernel/tensor"
)

// A mode is the dropouts, and the running means of the batch normalisations, that one goroutine has in training mode.
type mode struct{ members map[any]bool }

// modes are by goroutine. A step has one too, for its dropouts.
var modes = map[int64]*mode{}

// ofCaller gives the entry of the calling goroutine or, on a coroutine, of the goroutine that is waiting for it.
func ofCaller[T any](byGoroutine map[int64]*T) *T {
	if len(byGoroutine) == 0 {
		return nil
	}
	id := goid.Get()
	for id != 0 && byGoroutine[id] == nil {
		id = tape.Caller(id)
	}
	return byGoroutine[id]
}

// enterMode adds some members to those of the caller's mode, until leave is called.
func enterMode(members map[any]bool) (leave func()) {
	mu.Lock()
	defer mu.Unlock()
	if outer := ofCaller(modes); outer != nil {
		maps.Copy(members, outer.members)
	}
	id := goid.Get()
	before := modes[id]
	modes[id] = &mode{members}
	return func() {
		mu.Lock()
		defer mu.Unlock()
		modes[id] = before
		if before == nil {
			delete(modes, id)
		}
	}
}

// TrainMode returns what f returns, with a model's layers acting as they do in a step: batch normalisation takes
// the batch's statistics, and dropout drops. It trains nothing, and leaves the running statistics alone.
// Inside a step it does the same for a model that the step does not train, such as a discriminator.
//
//gokernel:borrows
func TrainMode(model any, f func() *tensor.Tensor) *tensor.Tensor {
	const op = "TrainMode"
	if f == nil {
		panic(misuse(op, "the function is nil"))
	}
	found, members := survey(op, model), map[any]bool{}
	if found.finds == 0 {
		panic(misuse(op, "the model, of type %T, has no layers; those that only a closure refers to are not found", model))
	}
	for _, p := range found.params {
		members[p.Param] = true
	}
	for _, d := range found.dropouts {
		members[d] = true
	}
	defer enterMode(members)()
	return f()
}

// Training reports whether the caller is inside a step or TrainMode. A layer of your own can ask.
func Training() bool {
	mu.Lock()
	defer mu.Unlock()
	return ofCaller(modes) != nil
}

// inMode reports whether the caller's mode has a member.
func inMode(member any) bool {
	mu.Lock()
	defer mu.Unlock()
	m := ofCaller(modes)
	return m != nil && m.members[member]
}
