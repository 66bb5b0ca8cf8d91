package engine

// each locks the engine, and visits its version of each value that is not nil.
func (e *Engine) each(values []*Value, visit func(*Value)) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, v := range values {
		if v != nil {
			visit(e.own(v))
		}
	}
}

// Hold counts one more place where each value is kept. Like all counting, it ignores nil.
func Hold(values ...*Value) {
	if len(values) > 0 {
		p := currentPool()
		p.engine.each(values, p.hold)
	}
}

// HoldForCell counts the elements of a slice that is handed to a notebook, where every place in
// memory holds its tensor. In a compiled program they stay with the enclosing scope, and it reports false.
func HoldForCell(values []*Value) bool {
	inCell := currentPool().origin != nil
	if inCell {
		Hold(values...)
	}
	return inCell
}

// HoldAgain gives saved values their holds back. Those that are pending are computed only if they are used.
func (p *Pool) HoldAgain(values []*Value) {
	p.engine.each(values, func(v *Value) { v.holds, v.intermediate = v.holds+1, false })
}

// Retain keeps values alive without asking for them to be computed, until Release.
func Retain(values ...*Value) {
	Current().each(values, func(v *Value) { v.uses, v.retained = v.uses+1, true })
}

// Release undoes Retain.
func Release(values ...*Value) {
	Current().each(values, func(v *Value) {
		v.retained = false
		v.unuse()
	})
}

// unhold turns one of v's holds into a use, which the caller must end.
func (v *Value) unhold() {
	v.holds--
	v.uses++
}

func (v *Value) unuse() {
	v.uses--
	if v.uses <= 0 {
		v.releaseUnlessHeld()
	}
}

func (v *Value) releaseUnlessHeld() {
	if v.holds <= 0 && v.err == nil {
		v.fail(errReleased)
		if v.intermediate {
			v.engine.recycle(v)
		}
	}
}

// fail makes v unusable, and lets go of all that it had.
func (v *Value) fail(err error) {
	v.err = err
	if v.storage != nil {
		v.storage.release()
		v.storage = nil
	}
	v.dropRecipe()
}

func (v *Value) dropRecipe() {
	inputs := v.inputs
	v.recipe, v.inputs, v.depth = nil, nil, 0
	for _, input := range inputs {
		input.unuse()
	}
	v.fewInputs = [2]*Value{}
}
