package lower

import (
	"fmt"
	"reflect"
	"slices"

	"golang.org/x/tools/go/ssa"

	"gokernel/interp/internal/rt"
)

// emitBlocks makes the function's typed form.
func (f *function) emitBlocks() {
	for _, block := range f.source.Blocks {
		if block == f.source.Recover {
			continue // see emitDefer
		}
		f.block, f.site, f.kept, f.notNil = block, -1, nil, valueSet{}
		live := map[ssa.Instruction]liveness{}
		if f.liveIn != nil {
			f.liveThrough(block, live)
		}
		for _, instruction := range block.Instrs {
			if f.moveTo(instruction); f.elided[instruction] {
				continue
			}
			start, mayFlush := len(f.ops), f.mayFlush(instruction)
			if mayFlush || f.pauses[instruction] {
				f.keep(live[instruction].before)
				f.setSite(f.here())
			}
			if f.sweepsBefore(instruction) {
				f.sweep(live[instruction].before)
			}
			if f.storesResult(instruction) {
				f.invoke((*rt.Frame).BeforeResult, frame)
			}
			f.hook.Before(instruction)
			f.emitInstruction(instruction, live[instruction])
			f.trackResult(instruction)
			f.hook.After(instruction)
			if mayFlush {
				f.mayCollectFrom(start)
			}
			if f.touchesTensors(instruction) {
				f.kept = nil
			}
		}
		f.blocks[block.Index], f.ops = f.ops, nil
	}
}

func (f *function) emitInstruction(instruction ssa.Instruction, live liveness) {
	switch in := instruction.(type) {
	case *ssa.Phi, *ssa.Extract:
		// A phi is assigned on the edges that lead to it, and a tuple is several registers.
	case *ssa.Jump:
		f.emitEdge(edge{f.block, f.block.Succs[0]})
	case *ssa.If:
		f.nest(op{code: opBranch, args: []operand{f.condition(in)}}, func() { f.emitEdge(edge{f.block, f.block.Succs[0]}) })
		f.emitEdge(edge{f.block, f.block.Succs[1]})
	case *ssa.Return:
		f.emitReturn(f.uses(in.Results...))
	case *ssa.Panic:
		f.emitPanic(in)

	case *ssa.Call:
		f.tellingChanges(in.Common(), func() { f.emitCallInstruction(in, live) })
		f.takeOverFreshSlice(in)
		f.discardResults(in)
	case *ssa.Go:
		f.emitGo(in)
	case *ssa.Defer:
		f.emitDefer(in)
	case *ssa.RunDefers:
		f.invoke((*rt.Frame).RunDefers, frame)
	case *ssa.MakeClosure:
		f.emitClosure(in)

	case *ssa.BinOp:
		f.emitBinary(in)
	case *ssa.UnOp:
		f.emitUnary(in)
	case *ssa.Convert:
		f.emitConvert(in)
	case *ssa.ChangeType:
		f.emitChangeType(in)
	case *ssa.MakeInterface:
		f.emitBox(in)
	case *ssa.ChangeInterface:
		f.emitChangeInterface(in)
	case *ssa.TypeAssert:
		f.emitAssert(in)

	case *ssa.Alloc:
		f.emitAlloc(in)
	case *ssa.Store:
		f.emitStore(in)
	case *ssa.FieldAddr:
		f.emitFieldAddress(in)
	case *ssa.Field:
		f.emitField(in)
	case *ssa.IndexAddr:
		f.emitElementAddress(in)
	case *ssa.Index:
		f.emitElement(in)

	case *ssa.MakeSlice:
		f.emitMakeSlice(in)
	case *ssa.Slice:
		f.emitSlice(in)
	case *ssa.SliceToArrayPointer:
		f.emitArrayPointer(in)
	case *ssa.MakeMap:
		f.emitMakeMap(in)
	case *ssa.Lookup:
		f.emitLookup(in)
	case *ssa.MapUpdate:
		f.emitMapUpdate(in)
	case *ssa.Range:
		f.emitRange(in)
	case *ssa.Next:
		f.emitNext(in)
	case *ssa.MakeChan:
		f.emitMakeChan(in)
	case *ssa.Send:
		f.emitSend(in)
	case *ssa.Select:
		f.emitSelect(in)
	default:
		panic(fmt.Sprintf("no lowering for %T", in))
	}
}

// resultTypes gives a function with no results a dummy one, since yaegi recurses without end on a
// bare return that two jumps lead to.
func (f *function) resultTypes() []reflect.Type {
	if f.lowered.Type.NumOut() == 0 {
		return []reflect.Type{boolType}
	}
	return slices.Collect(f.lowered.Type.Outs())
}

// emitReturn returns zero values if there are no results.
func (f *function) emitReturn(results []operand) {
	if len(results) == 0 {
		for _, t := range f.resultTypes() {
			results = append(results, f.zero(t))
		}
	}
	f.emit(op{code: opReturn, args: results})
}

func (f *function) emitPanic(in *ssa.Panic) {
	f.setSite(f.here())
	switch f.block.Comment { // package ssa's own panics are strings, and in other words
	case "yield-invalid":
		test := f.block.Preds[0].Instrs[len(f.block.Preds[0].Instrs)-1].(*ssa.If)
		f.invoke(rt.BadYield, f.use(test.Cond.(*ssa.BinOp).X))
	case "rangefunc.resume.busy":
		f.invoke(rt.SwallowedPanic)
	default:
		f.perform(f.uses(in.X), func(_ *rt.Frame, in []reflect.Value) { panic(in[0].Interface()) })
	}
	f.emitReturn(nil)
}

type incoming struct {
	phi   *ssa.Phi
	value ssa.Value
}

func phisOn(e edge) (all []incoming) {
	for _, instruction := range e.to.Instrs {
		if phi, ok := instruction.(*ssa.Phi); ok {
			all = append(all, incoming{phi, phi.Edges[slices.Index(e.to.Preds, e.from)]})
		}
	}
	return all
}

// isIn reports whether a value is in a phi's register already.
func (f *function) isIn(v ssa.Value, phi *ssa.Phi) bool {
	return v == phi || f.registers[v] != nil && f.registers[v][0] == f.use(phi)
}

func (f *function) emitEdge(e edge) {
	if l := f.backEdge[e]; l != nil {
		start := len(f.ops)
		f.emitBackEdge(l, e)
		f.mayCollectFrom(start)
	} else {
		f.resetIterations(e)
	}
	if l := f.plainLoops[e.to]; l != nil && !l.Scalar && !l.Blocks[e.from] {
		f.keepAll(f.liveOn(e))
	}
	f.logBeforeLoop(e)
	// The phis are assigned at once, so one that feeds another is saved first.
	phis := slices.DeleteFunc(phisOn(e), func(in incoming) bool { return f.isIn(in.value, in.phi) })
	values := make([]operand, len(phis))
	for i, in := range phis {
		values[i] = f.use(in.value)
		if slices.ContainsFunc(phis[:i], func(earlier incoming) bool { return f.use(earlier.phi) == values[i] }) {
			saved := f.temporary(values[i].typ)
			f.move(saved, values[i])
			values[i] = saved
		}
	}
	for i, in := range phis {
		f.move(f.use(in.phi), values[i])
	}
	f.hook.Edge(e.from, e.to)
	f.emit(op{code: opJump, number: e.to.Index})
}
