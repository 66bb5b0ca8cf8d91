package lower

import (
	"fmt"
	"go/types"
	"reflect"
	"slices"

	"golang.org/x/tools/go/ssa"

	"gokernel/interp/internal/rt"
)

// An emitter holds the typed form of a function, and what is known at the point that it has reached.
type emitter struct {
	blocks map[int][]op // by their numbers
	ops    []op         // of the present block, or of the innermost condition

	parameters []operand               // the frame first
	registers  map[ssa.Value][]operand // several for a tuple
	zeros      map[reflect.Type]operand
	count      int
	sites      map[rt.Site]int

	block  *ssa.BasicBlock
	site   int      // the value of frame.Site, or -1
	kept   valueSet // what the frame holds, if the pool has gained nothing since
	notNil valueSet
}

func (f *function) emit(o op) { f.ops = append(f.ops, o) }

// assign emits an op that has one result.
func (f *function) assign(result operand, o op, args ...operand) {
	o.results, o.args = []operand{result}, args
	f.emit(o)
}

func (f *function) move(to, from operand) { f.assign(to, op{code: opMove}, from) }

// nest emits an op with a body, inside which nothing is learnt about what follows it.
func (f *function) nest(o op, body func()) {
	site, kept, outer := f.site, f.kept, f.ops
	f.ops = nil
	body()
	o.body, f.ops, f.kept = f.ops, outer, kept
	f.emit(o)
	if f.site != site {
		f.site = -1
	}
}

// when emits a body without jumps, which runs on a condition.
func (f *function) when(condition binder, body func(), args ...operand) {
	f.nest(op{code: opNative, bind: condition, args: args}, body)
}

func (f *function) newName() string {
	f.count++
	return fmt.Sprintf("v%d", f.count)
}

func (f *function) addParameter(v ssa.Value) {
	register := operand{text: f.newName(), typ: f.layout(v.Type())}
	f.registers[v], f.parameters = []operand{register}, append(f.parameters, register)
}

func (f *function) temporary(t reflect.Type) operand {
	register := operand{text: f.newName(), typ: t}
	f.typeName(t) // refuses a type that is too large, while the position is known
	return register
}

// components lists a tuple's types, or t alone. An entry is nil where package ssa leaves a part unused.
func components(t types.Type) (all []types.Type) {
	tuple, ok := t.(*types.Tuple)
	if !ok {
		return []types.Type{t}
	}
	for part := range tuple.Variables() {
		if part.Type() == types.Typ[types.Invalid] {
			all = append(all, nil)
		} else {
			all = append(all, part.Type())
		}
	}
	return all
}

func (f *function) registersOf(v ssa.Value) []operand {
	if part, ok := v.(*ssa.Extract); ok {
		return f.registersOf(part.Tuple)[part.Index:][:1]
	}
	if f.registers[v] == nil {
		for _, t := range components(v.Type()) {
			var register operand
			if t != nil {
				register = f.temporary(f.layout(t))
			}
			f.registers[v] = append(f.registers[v], register)
		}
	}
	return f.registers[v]
}

func (f *function) moveTo(instruction ssa.Instruction) {
	f.heedInterrupt()
	if f.source.Syntax() != nil && instruction.Pos().IsValid() {
		f.pos = instruction.Pos()
	}
}

func (f *function) here() rt.Site {
	site := rt.Site{Line: f.line()}
	if loops := f.loops[f.block]; len(loops) > 0 {
		site.Loop = loops[0].Line
	}
	return site
}

func (f *function) siteNumber(site rt.Site) int {
	if _, ok := f.sites[site]; !ok {
		f.sites[site] = len(f.lowered.Sites)
		f.lowered.Sites = append(f.lowered.Sites, site)
	}
	return f.sites[site]
}

func (f *function) setSite(site rt.Site) {
	if number := f.siteNumber(site); number != f.site {
		f.emit(op{code: opSite, number: number})
		f.site = number
	}
}

// emitCall emits results = callee(args).
func (f *function) emitCall(results []operand, callee operand, args []operand) {
	o := op{code: opCall, results: results, args: slices.Concat([]operand{callee}, args)}
	if callee.typ.IsVariadic() { // which yaegi would get wrong
		o.code, o.bind = opNative, func(a *assembler, o *op) closure { return a.call(o, -1) }
	}
	f.emit(o)
}

// invoke calls a compiled function that has no results.
func (f *function) invoke(function any, args ...operand) {
	if method, ok := function.(func(*rt.Frame)); ok && args[0] == frame {
		f.perform(nil, func(frame *rt.Frame, _ []reflect.Value) { method(frame) })
		return
	}
	f.emit(op{code: opInvoke, args: slices.Concat([]operand{f.symbol(reflect.ValueOf(function))}, args)})
}

// native calls body with args. The values that body receives are the registers themselves, so it must copy any that it keeps.
func (f *function) native(results, args []operand, body func(in []reflect.Value) []reflect.Value) {
	f.emit(op{code: opNative, results: results, args: args, call: body})
}

// compute is native for a single result.
func (f *function) compute(result ssa.Value, args []operand, body func(in []reflect.Value) reflect.Value) {
	f.act(f.registersOf(result), args, func(_ *rt.Frame, in []reflect.Value) reflect.Value { return body(in) })
}

// act is native for one result at most.
func (f *function) act(results, args []operand, do action) {
	f.emit(op{code: opNative, results: results, args: args, do: do})
}

// perform is native for no result.
func (f *function) perform(args []operand, body func(frame *rt.Frame, in []reflect.Value)) {
	f.act(nil, args, statement(body))
}

// shortcut gives the latest native a closure for its common case, and a number for that to go by.
func (f *function) shortcut(bind binder, number int) {
	last := &f.ops[len(f.ops)-1]
	last.bind, last.number = bind, number
}

func withFrame(args ...operand) []operand { return slices.Concat([]operand{frame}, args) }

func frameIn(in []reflect.Value) *rt.Frame { return (*rt.Frame)(in[0].UnsafePointer()) }

func pointee(pointer ssa.Value) types.Type {
	return pointer.Type().Underlying().(*types.Pointer).Elem()
}
