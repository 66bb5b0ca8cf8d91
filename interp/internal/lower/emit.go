package lower

import (
	"fmt"
	"go/types"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/tools/go/ssa"

	"gokernel/interp/internal/rt"
)

// An operand is a name in the lowered text.
type operand struct {
	text  string
	typ   reflect.Type
	fixed bool // a symbol, on which yaegi would fold an operation while compiling
}

func (o operand) String() string { return o.text }

var (
	frameType = reflect.TypeFor[*rt.Frame]()
	frame     = operand{text: "frame", typ: frameType}
)

// An emitter holds the text of a function, and what is known at the point that it has reached.
type emitter struct {
	body        strings.Builder
	batch       batch // what is to follow the body
	temporaries []operand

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

func (f *function) printf(format string, args ...any) {
	f.endBatch()
	fmt.Fprintf(&f.body, format+"\n", args...)
}

// when emits a conditional, inside which nothing is learnt about what follows it.
func (f *function) when(condition string, body func()) {
	site, kept := f.site, f.kept
	f.printf("if %s {", condition)
	body()
	f.printf("}")
	if f.site != site {
		f.site = -1
	}
	f.kept = kept
}

// failWhen emits a check whose body panics.
func (f *function) failWhen(condition string, fail func()) {
	site := f.site
	f.when(condition, func() {
		f.setSite(f.here())
		fail()
	})
	f.site = site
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
	f.temporaries = append(f.temporaries, register)
	return register
}

// declarations leaves out the registers that only batches use.
func (f *function) declarations() string {
	mentioned := map[string]bool{}
	for word := range strings.FieldsFuncSeq(f.body.String(), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		mentioned[word] = true
	}
	var text strings.Builder
	for _, register := range f.temporaries {
		if mentioned[register.text] {
			fmt.Fprintf(&text, "var %s %s\n", register, f.typeName(register.typ))
		}
	}
	return text.String()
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

// inRegister copies a fixed operand to a register.
func (f *function) inRegister(o operand) operand {
	if !o.fixed {
		return o
	}
	register := f.temporary(o.typ)
	f.printf("%s = %s", register, o)
	return register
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
		f.emitStep(step{text: fmt.Sprintf("frame.Site = %d", number), do: func(frame *rt.Frame, _ []reflect.Value) (none reflect.Value) {
			frame.Site = number
			return none
		}})
		f.site = number
	}
}

// emitCall emits results = callee(args).
func (f *function) emitCall(results []operand, callee operand, args []operand) {
	if len(results) > 0 {
		f.printf("%s = %s(%s)", joined(results), callee, joined(args))
	} else {
		f.printf("%s(%s)", callee, joined(args))
	}
}

func joined(operands []operand) string {
	texts := make([]string, len(operands))
	for i, o := range operands {
		texts[i] = o.text
	}
	return strings.Join(texts, ", ")
}

// invoke calls a compiled function that has no results.
func (f *function) invoke(function any, args ...operand) {
	if method, ok := function.(func(*rt.Frame)); ok && args[0] == frame {
		f.perform(nil, func(frame *rt.Frame, _ []reflect.Value) { method(frame) })
		return
	}
	f.emitCall(nil, f.symbol(reflect.ValueOf(function)), args)
}

// native calls body, as a function with exactly the types of args and results. The values that
// body receives are the registers themselves, so it must copy any that it keeps.
func (f *function) native(results, args []operand, body func(in []reflect.Value) []reflect.Value) {
	typesOf := func(operands []operand) (all []reflect.Type) {
		for _, o := range operands {
			all = append(all, o.typ)
		}
		return all
	}
	f.emitCall(results, f.symbol(reflect.MakeFunc(reflect.FuncOf(typesOf(args), typesOf(results), false), body)), args)
}

// compute is native for a single result.
func (f *function) compute(result ssa.Value, args []operand, body func(in []reflect.Value) reflect.Value) {
	f.native(f.registersOf(result), args, func(in []reflect.Value) []reflect.Value { return []reflect.Value{body(in)} })
}

// perform emits a step with no result.
func (f *function) perform(args []operand, body func(frame *rt.Frame, in []reflect.Value)) {
	f.emitStep(step{args: args, do: func(frame *rt.Frame, in []reflect.Value) (none reflect.Value) {
		body(frame, in)
		return none
	}})
}

func withFrame(args ...operand) []operand { return slices.Concat([]operand{frame}, args) }

func frameIn(in []reflect.Value) *rt.Frame { return (*rt.Frame)(in[0].UnsafePointer()) }

func pointee(pointer ssa.Value) types.Type {
	return pointer.Type().Underlying().(*types.Pointer).Elem()
}
