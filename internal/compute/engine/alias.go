package engine

import "gokernel/internal/compute/planner"

// An alias is its input under another identity. Recipes read through it, and holding it computes nothing.
type alias struct{ planner.Reshape }

// Alias returns a value that equals v, and can be told from it, at no cost. It must be ended with Unalias.
func Alias(v *Value) *Value { return derive(v.dtype, v.shape, alias{}, v) }

// Unalias turns an alias into an ordinary copy, so that if it is still held it gets memory of its own.
func Unalias(v *Value) {
	p := currentPool()
	p.engine.each([]*Value{v}, func(v *Value) {
		if !v.isAlias() {
			return
		}
		v.recipe = planner.Reshape{}
		if v.holds > 0 {
			p.await(v)
		}
	})
}

func (v *Value) isAlias() bool {
	_, is := v.recipe.(alias)
	return is
}
