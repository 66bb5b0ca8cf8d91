package estimate

import (
	"go/types"
	"reflect"
	"slices"

	"golang.org/x/tools/go/ssa"

	"gokernel/interp/internal/lower"
	"gokernel/interp/internal/rt"
)

// mostScalarSamples is how many samples a probe takes in one run of a loop that makes no tensors. Such a
// loop may have millions of iterations, each far cheaper than a sample.
const mostScalarSamples = 256

// An emitter adds probes to one function, as its lower.Hook.
type emitter struct {
	*lower.Code
	instruction ssa.Instruction // the one that is being lowered
	headers     map[*lower.Loop]*probe
	carried     map[*ssa.Phi]*probe
}

func newEmitter(code *lower.Code) *emitter {
	return &emitter{Code: code, headers: map[*lower.Loop]*probe{}, carried: map[*ssa.Phi]*probe{}}
}

// variablesOf gives pointers to the package-level variables that a function names.
func variablesOf(code *lower.Code) (variables []reflect.Value) {
	for _, block := range code.Source.Blocks {
		for _, instruction := range block.Instrs {
			for _, operand := range instruction.Operands(nil) {
				global, ok := (*operand).(*ssa.Global)
				if ok {
					variables = append(variables, code.Variable(global))
				}
			}
		}
	}
	return variables
}

func (e *emitter) Before(instruction ssa.Instruction) {
	e.instruction = instruction
	e.probeEffects(instruction)
	for _, s := range e.samplersOf(instruction) {
		e.emitSampler(s)
	}
	switch in := instruction.(type) {
	case *ssa.Call:
		e.beforeCall(in)
	case *ssa.Store:
		if !e.inScalarLoop() {
			e.probeCounter(in)
		}
	}
}

func (e *emitter) After(instruction ssa.Instruction) {
	switch in := instruction.(type) {
	case *ssa.Call:
		e.afterCall(in)
	case *ssa.MakeSlice:
		e.spendOnSlices(in)
	}
	v, isValue := instruction.(ssa.Value)
	if isValue && !e.inScalarLoop() {
		e.probeChoice(v)
	}
}

// perform adds a call of do, which costs a step.
func (e *emitter) perform(do func(g *goroutine, f *rt.Frame, in []reflect.Value), values ...ssa.Value) {
	e.Perform(func(f *rt.Frame, in []reflect.Value) {
		g := goroutineOf(f)
		g.spend(probeSteps)
		do(g, f, in)
	}, values...)
}

func (e *emitter) emitSampler(s sampler) {
	p := s.probe
	if !e.inScalarLoop() {
		e.perform(func(g *goroutine, f *rt.Frame, in []reflect.Value) { s.observe(g, f, in, false) }, s.operands...)
		return
	}
	e.Limited(e.instruction, mostScalarSamples, func(f *rt.Frame, count int, in []reflect.Value) int {
		g := goroutineOf(f)
		g.spend(probeSteps)
		if !g.watching(f) {
			return mostScalarSamples
		}
		s.observe(g, f, in, count+1 >= mostScalarSamples)
		if p.kind == elementProbe {
			return mostScalarSamples // only the first counts
		}
		return count + 1
	}, s.operands...)
}

// spendOnSlices counts the steps of filling, or of going through, those of the values that are slices.
func (e *emitter) spendOnSlices(values ...ssa.Value) {
	lists := slices.DeleteFunc(slices.Clone(values), func(v ssa.Value) bool { return !isSlice(v) })
	if len(lists) > 0 {
		e.perform(func(g *goroutine, _ *rt.Frame, in []reflect.Value) {
			for _, list := range in {
				g.spend(steps(list.Len()) * steps(list.Type().Elem().Size()) / bytesPerStep)
			}
		}, lists...)
	}
}

func (e *emitter) newProbe(k kind) *probe {
	at := e.Position()
	at.Column = 0
	return &probe{kind: k, at: at}
}

func (e *emitter) inScalarLoop() bool { return e.isScalar(e.instruction.Block()) }

func (e *emitter) isScalar(block *ssa.BasicBlock) bool {
	loops := e.Loops[block]
	return len(loops) > 0 && loops[len(loops)-1].Scalar
}

func is(v ssa.Value, kinds types.BasicInfo) bool {
	basic, ok := v.Type().Underlying().(*types.Basic)
	return ok && basic.Info()&kinds != 0
}

func isSlice(v ssa.Value) bool {
	_, ok := v.Type().Underlying().(*types.Slice)
	return ok
}

func isConstant(v ssa.Value) bool {
	_, ok := v.(*ssa.Const)
	return ok
}

func isNil(v ssa.Value) bool {
	constant, ok := v.(*ssa.Const)
	return ok && (constant.IsNil() || constant.Type() == types.Typ[types.UntypedNil])
}

func compares(v ssa.Value, kinds types.BasicInfo) bool {
	in, ok := v.(*ssa.BinOp)
	return ok && is(in, types.IsBoolean) && is(in.X, kinds)
}

// calleeName gives the full name of the declared or built-in function that v is a call of, or "".
func calleeName(v ssa.Value) string {
	call, ok := v.(*ssa.Call)
	if !ok {
		return ""
	}
	builtin, ok := call.Call.Value.(*ssa.Builtin)
	if ok {
		return builtin.Name()
	}
	callee := lower.Callee(call.Common())
	if callee == nil {
		return ""
	}
	return callee.FullName()
}

func calls(v ssa.Value, names ...string) bool { return slices.Contains(names, calleeName(v)) }

func lastOf(block *ssa.BasicBlock) ssa.Instruction { return block.Instrs[len(block.Instrs)-1] }
