package lower

import (
	"go/token"
	"go/types"
	"reflect"
	"slices"

	"golang.org/x/tools/go/ssa"

	"gokernel/interp/internal/rt"
	"gokernel/interp/internal/stride"
)

// This file has the probes with which a twin's loops are entered, cut short and left.

func (f *function) header(l *loop) *stride.Probe {
	if f.twin.headers[l] == nil {
		f.twin.headers[l] = f.newProbe(stride.Header)
		f.twin.headers[l].At.Line = l.line
	}
	return f.twin.headers[l]
}

// loopsOnlyAround lists the watched loops that are around one block and not another, outermost first.
func (f *function) loopsOnlyAround(block, other *ssa.BasicBlock) []*loop {
	return slices.DeleteFunc(slices.Clone(f.loops[block]), func(l *loop) bool { return !l.watched() || l.blocks[other] })
}

// watched is false of a loop that makes no tensors, and of one that a goto enters from the side.
func (l *loop) watched() bool {
	for block := range l.blocks {
		if !l.header.Dominates(block) {
			return false
		}
	}
	return !l.scalar
}

// probeEdge follows the assignment of an edge's phis.
func (f *function) probeEdge(e edge) {
	if f.twin == nil {
		return
	}
	for _, l := range slices.Backward(f.loopsOnlyAround(e.from, e.to)) {
		atEnd := f.backEdge[edge{e.from, l.header}] == l
		f.perform(nil, func(frame *rt.Frame, _ []reflect.Value) { frame.LeaveLoop(atEnd) })
	}
	for _, l := range f.loopsOnlyAround(e.to, e.from) {
		header := f.header(l)
		f.perform(nil, func(frame *rt.Frame, _ []reflect.Value) { frame.EnterLoop(header) })
	}
	if l := f.backEdge[e]; l == nil || !l.watched() {
		return
	}
	phis := slices.DeleteFunc(phisOn(e), func(in incoming) bool { return !is(in.phi, types.IsInteger|types.IsFloat) && !f.isRecord(in.phi) })
	for _, in := range phis {
		if f.twin.carried[in.phi] == nil {
			f.twin.carried[in.phi] = f.newCounter(in.phi)
		}
		p := f.twin.carried[in.phi]
		f.perform(f.uses(in.phi), func(frame *rt.Frame, in []reflect.Value) { frame.Loop().Carry(p, in[0]) })
	}
	f.invoke((*rt.Frame).Lap, frame)
	for _, in := range phis {
		p := f.twin.carried[in.phi]
		f.emitStep(step{result: f.use(in.phi), args: f.uses(in.phi), do: func(frame *rt.Frame, in []reflect.Value) reflect.Value {
			return frame.Loop().Advanced(p, in[0])
		}})
	}
}

// A way is a branch of which one side leaves some loops.
type way struct {
	loops []*loop
	when  bool // the condition on that side
	exit  stride.Exit
}

func (f *function) wayOut(branch *ssa.If) (w way, leaves bool) {
	from := branch.Block()
	out := from.Succs[1]
	if w.when = len(f.loopsOnlyAround(from, from.Succs[0])) > len(f.loopsOnlyAround(from, out)); w.when {
		out = from.Succs[0]
	}
	w.loops, w.exit = f.loopsOnlyAround(from, out), stride.Plain
	switch test, _ := branch.Cond.(*ssa.BinOp); {
	case exhausts(branch.Cond):
		w.exit = stride.Exhaustion
	case testsForNaN(branch.Cond), panics(out) && len(out.Preds) == 1 && !f.isHeader(from):
		w.exit = stride.Fatal
	case test != nil && (isNil(test.X) || isNil(test.Y)):
		w.exit = stride.OnError
	}
	return w, len(w.loops) > 0 && !f.inScalarLoop()
}

func (f *function) isHeader(block *ssa.BasicBlock) bool {
	return slices.ContainsFunc(f.loops[block], func(l *loop) bool { return l.header == block }) && block.Comment != "for.body"
}

// exhausts recognises the condition of a range over a map, a string or a channel.
func exhausts(condition ssa.Value) bool {
	part, ok := condition.(*ssa.Extract)
	if !ok {
		return false
	}
	_, isNext := part.Tuple.(*ssa.Next)
	receive, ok := part.Tuple.(*ssa.UnOp)
	return isNext || ok && receive.Op == token.ARROW
}

// condition gives that of a branch. In a twin, the estimate has the last word on leaving a loop.
func (f *function) condition(branch *ssa.If) operand {
	given := f.use(branch.Cond)
	if f.twin == nil {
		return given
	}
	w, leaves := f.wayOut(branch)
	if !leaves {
		return given
	}
	chosen := chooses(branch)
	decided := f.temporary(reflect.TypeFor[bool]())
	f.emitStep(step{result: decided, args: []operand{given}, do: func(frame *rt.Frame, in []reflect.Value) reflect.Value {
		return reflect.ValueOf(frame.Exit(len(w.loops), w.exit, chosen, in[0].Bool() == w.when) == w.when)
	}})
	return decided
}
