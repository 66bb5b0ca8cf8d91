package engine

import (
	"encoding/binary"
	"slices"

	"gokernel/internal/compute/planner"
	"gokernel/internal/device/fused"
)

// This file uses the Go memory of intermediate values and of recipes again. Allocating and collecting it would be a third of a small solver's time.
//
// A value that has been released must say so to whoever still has it. So only those are recycled that nobody can
// have: an intermediate is made for other operations to read, as x.Mul(2) is in x.Mul(2).Add(y), and ceases to be
// one if it is ever held or computed.

// mostRecycled has room for the largest accumulation.
const mostRecycled = MostAccumulated

// newValue gives a zero Value.
func (e *Engine) newValue() *Value {
	last := len(e.recycled) - 1
	if last < 0 {
		return &Value{}
	}
	v := e.recycled[last]
	e.recycled[last] = nil
	e.recycled = e.recycled[:last]
	*v = Value{}
	return v
}

// recycle takes an intermediate that has just been released, unless an estimate or an unlocked job may still look at it.
func (e *Engine) recycle(v *Value) {
	if v.claim == nil && v.forked == nil && e.fork == nil && e.leftOver+e.pinning == 0 && !e.spill.pressed && len(e.recycled) < mostRecycled {
		e.recycled = append(e.recycled, v)
	}
}

// A recipeCache has recent constants and views by their hashes. A loop mostly repeats them, and a new one is an allocation or two.
type recipeCache struct {
	constants, views [1 << recipeBits]planner.Recipe
}

const (
	recipeBits = 8
	// golden spreads a word's bits to the top of its product, as in Fibonacci hashing.
	golden = 0x9e3779b97f4a7c15
)

func (c *recipeCache) constant(value fused.Scalar) planner.Recipe {
	hash := (binary.NativeEndian.Uint64(value[:])*golden + binary.NativeEndian.Uint64(value[8:])) * golden
	cached := &c.constants[hash>>(64-recipeBits)]
	if known, ok := (*cached).(planner.Constant); !ok || known.Value != value {
		*cached = planner.Constant{Value: value}
	}
	return *cached
}

func (c *recipeCache) view(axes []planner.Axis) planner.Recipe {
	var hash uint64
	for i := range axes {
		a := &axes[i]
		hash = (hash>>32 + hash + uint64(a.Start<<16+a.Step<<8+a.From<<3) + uint64(a.Edge) + 1) * golden
	}
	cached := &c.views[hash>>(64-recipeBits)]
	if known, ok := (*cached).(planner.View); !ok || !slices.Equal(known.Axes, axes) {
		*cached = planner.View{Axes: append([]planner.Axis(nil), axes...)}
	}
	return *cached
}
