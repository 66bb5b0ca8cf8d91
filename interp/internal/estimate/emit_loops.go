package estimate

import (
	"go/token"
	"go/types"
	"reflect"
	"runtime"
	"slices"

	"golang.org/x/tools/go/ssa"

	"gokernel/interp/internal/lower"
	"gokernel/interp/internal/rt"
)

// This file has the probes with which loops are entered, cut short and left.

func (e *emitter) header(l *lower.Loop) *probe {
	if e.headers[l] == nil {
		e.headers[l] = e.newProbe(headerProbe)
		e.headers[l].at.Line = l.Line
	}
	return e.headers[l]
}

// loopsOnlyAround lists the watched loops that are around one block and not another, outermost first.
func (e *emitter) loopsOnlyAround(block, other *ssa.BasicBlock) []*lower.Loop {
	return slices.DeleteFunc(slices.Clone(e.Loops[block]), func(l *lower.Loop) bool { return !watched(l) || l.Blocks[other] })
}

// watched is false of a loop that makes no tensors, and of one that a goto enters from the side.
func watched(l *lower.Loop) bool {
	for block := range l.Blocks {
		if !l.Header.Dominates(block) {
			return false
		}
	}
	return !l.Scalar
}

func (e *emitter) Edge(from, to *ssa.BasicBlock) {
	for _, l := range slices.Backward(e.loopsOnlyAround(from, to)) {
		atEnd := slices.Contains(from.Succs, l.Header)
		e.perform(func(g *goroutine, f *rt.Frame, _ []reflect.Value) { g.leaveLoop(f, atEnd) })
	}
	for _, l := range e.loopsOnlyAround(to, from) {
		header := e.header(l)
		e.perform(func(g *goroutine, f *rt.Frame, _ []reflect.Value) { g.enterLoop(f, header) })
	}
	for i, l := range e.Loops[to] {
		switch {
		case l.Header != to:
		case l.Blocks[from] && watched(l):
			e.probeIteration(l)
		case l.Blocks[from]:
			e.spendOnIteration(l)
		case l.Scalar && (i == 0 || !e.Loops[to][i-1].Scalar):
			e.restartSamplers(l)
		}
	}
}

func (e *emitter) probeIteration(l *lower.Loop) {
	var phis []*ssa.Phi
	for _, instruction := range l.Header.Instrs {
		phi, ok := instruction.(*ssa.Phi)
		if ok && (is(phi, types.IsInteger|types.IsFloat) || e.isRecord(phi)) {
			phis = append(phis, phi)
		}
	}
	for _, phi := range phis {
		if e.carried[phi] == nil {
			e.carried[phi] = e.newCounter(phi)
		}
		p := e.carried[phi]
		e.perform(func(g *goroutine, f *rt.Frame, in []reflect.Value) {
			g.innermost(f).counters[p] = counter{last: number(in[0])}
		}, phi)
	}
	e.perform(func(g *goroutine, f *rt.Frame, _ []reflect.Value) {
		if g.innermost(f).endIteration(f.Accumulating()) {
			for len(g.running) > 0 {
				g.dropLoop()
			}
			runtime.Goexit()
		}
	})
	for _, phi := range phis {
		p := e.carried[phi]
		e.Revise(phi, func(f *rt.Frame, in []reflect.Value) reflect.Value {
			return goroutineOf(f).innermost(f).advanced(p, in[0])
		})
	}
}

// spendOnIteration counts the steps of a loop that is not watched, for several iterations at a time so that it stays fast.
func (e *emitter) spendOnIteration(l *lower.Loop) {
	var instructions steps
	for block := range l.Blocks {
		instructions += steps(len(block.Instrs))
	}
	e.Every(instructionsPerStep, func(f *rt.Frame, _ []reflect.Value) { goroutineOf(f).spend(instructions) })
}

// restartSamplers gives the probes in a scalar loop their mostScalarSamples again.
func (e *emitter) restartSamplers(l *lower.Loop) {
	for _, block := range e.Source.Blocks {
		for _, instruction := range block.Instrs {
			if l.Blocks[block] && len(e.samplersOf(instruction)) > 0 {
				e.Restart(instruction)
			}
		}
	}
}

// A way is a branch of which one side leaves some loops.
type way struct {
	loops []*lower.Loop
	when  bool // the condition on that side
	exit  exit
}

func (e *emitter) wayOut(branch *ssa.If) (w way, leaves bool) {
	from := branch.Block()
	out := from.Succs[1]
	w.when = len(e.loopsOnlyAround(from, from.Succs[0])) > len(e.loopsOnlyAround(from, out))
	if w.when {
		out = from.Succs[0]
	}
	w.loops, w.exit = e.loopsOnlyAround(from, out), plain
	switch test, _ := branch.Cond.(*ssa.BinOp); {
	case exhausts(branch.Cond):
		w.exit = exhaustion
	case testsForNaN(branch.Cond), panics(out) && len(out.Preds) == 1 && !e.isHeader(from):
		w.exit = fatal
	case test != nil && (isNil(test.X) || isNil(test.Y)):
		w.exit = onError
	}
	return w, len(w.loops) > 0 && !e.isScalar(from)
}

func (e *emitter) isHeader(block *ssa.BasicBlock) bool {
	return slices.ContainsFunc(e.Loops[block], func(l *lower.Loop) bool { return l.Header == block }) && block.Comment != "for.body"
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

// Branch gives the estimate the last word on leaving a loop.
func (e *emitter) Branch(branch *ssa.If) func(*rt.Frame, bool) bool {
	w, leaves := e.wayOut(branch)
	if !leaves {
		return nil
	}
	chosen := chooses(branch)
	return func(f *rt.Frame, condition bool) bool {
		return goroutineOf(f).exit(f, len(w.loops), w.exit, chosen, condition == w.when) == w.when
	}
}
