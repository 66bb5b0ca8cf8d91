package lower

import (
	"reflect"
	"slices"

	"gokernel/interp/internal/rt"
)

// A call from yaegi into compiled code costs more than most tensor operations do to record. So
// consecutive steps are gathered into a batch, which is one native, and what only passes from step to
// step never reaches the interpreter.

// An action does a step's work. It must not keep in, and gives the zero Value if there is no result.
type action func(frame *rt.Frame, in []reflect.Value) reflect.Value

// A step is something that compiled code can do by itself.
type step struct {
	result operand // zero if there is none
	args   []operand
	do     action
	// text is the same for yaegi, if that needs no call. A batch of such steps alone is left to yaegi.
	text string
}

// A batch is the steps since the last line of text.
type batch struct {
	steps    []step
	read     []operand // the registers whose earlier values they use
	written  []operand
	finished []operand // the registers whose values nothing after the batch reads
}

// maxBatchRegisters keeps a batch's parameters and results within what package reflect allows.
const maxBatchRegisters = 100

func (f *function) emitStep(s step) {
	b := &f.batch
	if len(b.read)+len(b.written)+len(s.args) > maxBatchRegisters {
		f.endBatch()
	}
	for _, arg := range s.args {
		if !arg.fixed && arg != frame && !slices.Contains(b.read, arg) && !slices.Contains(b.written, arg) {
			b.read = append(b.read, arg)
		}
	}
	if s.result.typ != nil && !slices.Contains(b.written, s.result) {
		b.written = append(b.written, s.result)
	}
	b.finished = slices.DeleteFunc(b.finished, func(o operand) bool { return o == s.result })
	b.steps = append(b.steps, s)
}

func (f *function) endBatch() {
	b := f.batch
	f.batch = batch{}
	if !slices.ContainsFunc(b.steps, func(s step) bool { return s.text == "" }) {
		for _, s := range b.steps {
			f.printf("%s", s.text)
		}
		return
	}
	args := withFrame(b.read...)
	results := slices.DeleteFunc(b.written, func(o operand) bool { return slices.Contains(b.finished, o) })
	f.native(results, args, link(b.steps, args, results, f.symbols).run)
}

// A routine is a batch whose operands have been given slots: first the arguments, then the other registers.
type routine struct {
	steps   []linkedStep
	results []int
	slots   int
	spare   int // room after the slots, for one step's arguments or the results
}

type linkedStep struct {
	do     action
	args   []argument
	result int // or -1
}

// An argument is in a slot, unless it is a constant.
type argument struct {
	slot     int
	constant reflect.Value
}

func link(steps []step, args, results []operand, symbols map[string]reflect.Value) *routine {
	registers := slices.Clone(args)
	slot := func(register operand) int {
		if !slices.Contains(registers, register) {
			registers = append(registers, register)
		}
		return slices.Index(registers, register)
	}
	r := &routine{spare: len(results)}
	for _, s := range steps {
		linked := linkedStep{do: s.do, result: -1}
		for _, arg := range s.args {
			if arg.fixed {
				linked.args = append(linked.args, argument{constant: symbols[arg.text]})
			} else {
				linked.args = append(linked.args, argument{slot: slot(arg)})
			}
		}
		if s.result.typ != nil {
			linked.result = slot(s.result)
		}
		r.steps, r.spare = append(r.steps, linked), max(r.spare, len(s.args))
	}
	for _, result := range results {
		r.results = append(r.results, slot(result))
	}
	r.slots = len(registers)
	return r
}

func (r *routine) run(in []reflect.Value) []reflect.Value {
	frame, slots := frameIn(in), make([]reflect.Value, r.slots+r.spare)
	copy(slots, in)
	spare := slots[r.slots:]
	for i := range r.steps {
		s := &r.steps[i]
		for j, arg := range s.args {
			if arg.constant.IsValid() {
				spare[j] = arg.constant
			} else {
				spare[j] = slots[arg.slot]
			}
		}
		if result := s.do(frame, spare[:len(s.args)]); s.result >= 0 {
			slots[s.result] = result
		}
	}
	for i, slot := range r.results {
		spare[i] = slots[slot]
	}
	return spare[:len(r.results)]
}
