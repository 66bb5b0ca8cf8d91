package tape

import (
	"gokernel/internal/compute/engine"
	"gokernel/internal/device/op"
)

// A Rule is a primitive operation, without its values. Its methods make values by operations that record themselves, which is how calls of Differentiate nest.
type Rule interface {
	// Redo applies the operation to equal inputs.
	Redo(inputs []*engine.Value) *engine.Value
	// Reads says what Adjoint needs for an input. It reports false if no gradient reaches that input.
	Reads(input int) (Set, bool)
	// Adjoint gives an input's gradient, in its shape and type, from the result's.
	Adjoint(input int, g *engine.Value, kept Kept) *engine.Value
}

// An Adder is the Rule of an operation with one input, whose gradient may be zero nearly everywhere.
type Adder interface {
	// AddAdjoint gives total plus the input's gradient, or nil if it has no quicker way than adding.
	AddAdjoint(total, g *engine.Value) *engine.Value
}

// A Set has some of an operation's first seven inputs, and perhaps its result.
type Set uint8

// Result is the set of the result alone.
const Result Set = 1 << 7

// Input is the set of one input.
func Input(i int) Set { return 1 << i }

// Kept has the values that a rule reads, and nil for the others.
type Kept struct {
	Inputs []*engine.Value
	Result *engine.Value
}

// Linear is embedded in the rule of an operation whose adjoints read nothing.
type Linear struct{}

// Reads returns the empty set.
func (Linear) Reads(int) (Set, bool) { return 0, true }

// identity is the rule of a parameter's alias, for the tapes around its own.
type identity struct{ Linear }

func (identity) Redo(inputs []*engine.Value) *engine.Value            { return inputs[0] }
func (identity) Adjoint(_ int, g *engine.Value, _ Kept) *engine.Value { return g }

// sum is the rule that adds two gradients.
type sum struct{ identity }

func (s sum) Redo(inputs []*engine.Value) *engine.Value {
	return Record(s, engine.Apply(op.Add, inputs[0].Type(), inputs...), inputs...)
}
