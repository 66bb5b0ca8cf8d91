package lower

import (
	"reflect"
	"slices"
)

// A routine is a batch that is ready to run. Its registers have slots, the parameters first.
type routine struct {
	steps   []linkedStep
	results []argument
	slots   int
	spare   int // room after the slots, for one step's arguments or for the results
}

type linkedStep struct {
	do     action
	args   []argument
	result int // a slot, or -1
}

// An argument is in a slot, unless it is a constant.
type argument struct {
	slot     int
	constant reflect.Value
}

func (f *function) link(steps []step, parameters, results []operand) *routine {
	r, registers := &routine{}, slices.Clone(parameters)
	slot := func(register operand) int {
		if !slices.Contains(registers, register) {
			registers = append(registers, register)
		}
		return slices.Index(registers, register)
	}
	arguments := func(operands []operand) (all []argument) {
		for _, o := range operands {
			if constant := f.constantIn(o); constant.IsValid() {
				all = append(all, argument{constant: constant})
			} else {
				all = append(all, argument{slot: slot(o)})
			}
		}
		r.spare = max(r.spare, len(all))
		return all
	}
	for _, s := range steps {
		linked := linkedStep{do: s.do, args: arguments(s.args), result: -1}
		if s.result.typ != nil {
			linked.result = slot(s.result)
		}
		r.steps = append(r.steps, linked)
	}
	r.results = arguments(results)
	r.slots = len(registers)
	return r
}

func (r *routine) run(in []reflect.Value) []reflect.Value {
	frame, slots := frameIn(in), make([]reflect.Value, r.slots+r.spare)
	copy(slots, in)
	fetch := func(args []argument) []reflect.Value {
		values := slots[r.slots:][:len(args)]
		for i := range args {
			if arg := &args[i]; arg.constant.IsValid() {
				values[i] = arg.constant
			} else {
				values[i] = slots[arg.slot]
			}
		}
		return values
	}
	for i := range r.steps {
		s := &r.steps[i]
		if result := s.do(frame, fetch(s.args)); s.result >= 0 {
			slots[s.result] = result
		}
	}
	return fetch(r.results)
}
