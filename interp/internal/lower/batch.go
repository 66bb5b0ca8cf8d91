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
		if !f.constantIn(arg).IsValid() && arg != frame && !slices.Contains(b.read, arg) && !slices.Contains(b.written, arg) {
			b.read = append(b.read, arg)
		}
	}
	if s.result.typ != nil && !slices.Contains(b.written, s.result) {
		b.written = append(b.written, s.result)
	}
	b.finished = slices.DeleteFunc(b.finished, func(o operand) bool { return o == s.result })
	b.steps = append(b.steps, s)
}

// amongTensors reports whether a batch is under way in a function that works with tensors. Arithmetic
// and calls then join it, although yaegi is faster at them alone.
func (f *function) amongTensors() bool { return f.hasTensors && f.batch.isNative() }

// isNative reports whether the batch has a step that yaegi cannot do by itself.
func (b *batch) isNative() bool {
	return slices.ContainsFunc(b.steps, func(s step) bool { return s.text == "" })
}

func (f *function) endBatch() {
	b := f.batch
	f.batch = batch{}
	if !b.isNative() {
		for _, s := range b.steps {
			f.printf("%s", s.text)
		}
		return
	}
	args := withFrame(b.read...)
	results := slices.DeleteFunc(b.written, func(o operand) bool { return slices.Contains(b.finished, o) })
	f.native(results, args, f.link(b.steps, args, results).run)
}

// returnFromBatch makes the batch the function's code, if nothing else is in it. That spares each call yaegi's frame.
func (f *function) returnFromBatch(results []operand) bool {
	if len(f.source.Blocks) > 1 || f.body.Len() > 0 {
		return false
	}
	f.lowered.Code = f.link(f.batch.steps, f.parameters, results).run
	return true
}
