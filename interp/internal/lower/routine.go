package lower

import (
	"maps"
	"reflect"
	"slices"
	"unsafe"
)

// A closure does one op, or a few, on a native's registers.
type closure func(r registers)

// A routine is the code of a native.
type routine struct {
	entry      *stretch
	layout     reflect.Type // of its registers
	parameters []slot       // the frame first
	words      []word       // its constants that are one
	addresses  []address    // those that are pointers
	constants  []slot       // and the rest
	valuesAt   uintptr

	// What a light call needs, whose registers are used again.
	references
	resultsRefer bool
	hasTensors   bool
	isLeaf       bool
}

type word struct{ offset, value uintptr }

type address struct {
	offset uintptr
	value  unsafe.Pointer
}

// NewRegisters makes the registers of one call.
func (n *routine) NewRegisters() unsafe.Pointer {
	r := reflect.New(n.layout).UnsafePointer()
	for _, w := range n.words {
		*at[uintptr](r, w.offset) = w.value
	}
	for _, p := range n.addresses {
		*at[unsafe.Pointer](r, p.offset) = p.value
	}
	for i := range n.constants {
		n.constants[i].set(r, n.constants[i].constant)
	}
	return r
}

// call is the routine as yaegi and package rt call it.
func (n *routine) call(in []reflect.Value) []reflect.Value {
	r := n.NewRegisters()
	for i := range n.parameters {
		n.parameters[i].set(r, in[i])
	}
	return gather(r, n.valuesAt, n.entry.run(r).results)
}

// gather lists registers as reflect values. The list is good until the next.
func gather(r registers, valuesAt uintptr, slots []slot) []reflect.Value {
	if len(slots) == 0 {
		return nil
	}
	values := unsafe.Slice(at[reflect.Value](r, valuesAt), len(slots))
	for i := range slots {
		if s := &slots[i]; s.constant.IsValid() {
			values[i] = s.constant
		} else {
			values[i] = s.value(r)
		}
	}
	return values
}

// An assembler turns typed form into a routine.
type assembler struct {
	f         *function
	routine   *routine
	offsets   map[operand]uintptr
	stretches map[int]*stretch
	left      map[operand][]op // see native_operands.go
	reads     map[operand]int
	inner     []*stretch // the others, which begin within a block
}

// assemble takes blocks by their numbers.
func (f *function) assemble(blocks map[int][]op, entry int, parameters []operand) *routine {
	var operands []operand
	placed, reads, values := map[operand]bool{}, map[operand]int{}, 0
	place := func(all []operand, constantsToo bool) {
		for _, o := range all {
			if !placed[o] && (constantsToo || !f.constantIn(o).IsValid()) {
				placed[o], operands = true, append(operands, o)
			}
		}
	}
	place(parameters, true)
	for _, ops := range blocks {
		walk(ops, func(o *op, _ bool) {
			place(o.results, true)
			place(o.args, o.code != opNative || o.bind != nil)
			for _, arg := range o.args {
				reads[arg]++
			}
			values = max(values, len(o.args))
		})
	}
	n := &routine{}
	a := &assembler{f: f, routine: n, stretches: map[int]*stretch{}, reads: reads, left: map[operand][]op{}}
	n.layout, a.offsets, n.valuesAt = layOut(operands, values)
	n.parameters = a.slots(parameters)
	for number := range blocks {
		a.stretches[number] = &stretch{}
	}
	for number, ops := range blocks {
		f.heedInterrupt()
		a.fill(a.stretches[number], ops)
	}
	for _, o := range operands {
		a.prepare(o)
	}
	for _, s := range slices.AppendSeq(a.inner, maps.Values(a.stretches)) {
		s.absorb()
	}
	n.entry = a.stretches[entry]
	return n
}

// prepare notes how a constant gets its value, or how a register lets go of what it refers to.
func (a *assembler) prepare(o operand) {
	n, offset := a.routine, a.offsets[o]
	switch c := classOf(o.typ); {
	case o.fixed && c == plainClass && o.typ.Size() <= wordSize:
		w := &word{offset: offset}
		viewOf(o.typ).of(unsafe.Pointer(&w.value)).Set(a.f.constantIn(o))
		n.words = append(n.words, *w)
	case o.fixed && c == pointerClass:
		p := &address{offset: offset}
		viewOf(o.typ).of(unsafe.Pointer(&p.value)).Set(a.f.constantIn(o))
		n.addresses = append(n.addresses, *p)
	case o.fixed:
		n.constants = append(n.constants, a.slot(o))
	case o != frame && !isLoad(a.left[o]):
		n.add(a, o)
	}
}

func (a *assembler) slot(o operand) slot {
	c := classOf(o.typ)
	return slot{a.offsets[o], c, c == plainClass && o.typ.Size() <= wordSize, viewOf(o.typ), copier(o.typ), a.f.constantIn(o)}
}

func (a *assembler) slots(operands []operand) []slot {
	all := make([]slot, len(operands))
	for i, o := range operands {
		all[i] = a.slot(o)
	}
	return all
}

// places gives the offsets of an op's result and its first two arguments, as far as it has them.
func (a *assembler) places(o *op) (result, x, y uintptr) {
	if len(o.results) > 0 {
		result = a.offsets[o.results[0]]
	}
	if len(o.args) > 0 {
		x = a.offsets[o.args[0]]
	}
	if len(o.args) > 1 {
		y = a.offsets[o.args[1]]
	}
	return result, x, y
}

func (a *assembler) closure(o *op) closure {
	result, x, _ := a.places(o)
	switch o.code {
	case opMove:
		return move(o.results[0].typ, result, x)
	case opBinary, opUnary, opConvert:
		return a.arithmetic(o)
	case opLoad:
		return load(o.results[0].typ, result, x)
	case opSite:
		site := o.number
		return func(r registers) { frameOf(r).Site = site }
	case opCall, opInvoke:
		return a.call(o, -1)
	case opField, opElement:
		return a.address(o)
	case opPart:
		return a.part(o)
	case opPoll:
		return a.poll(o).closure()
	case opStore:
		return a.store(o)
	}
	if o.bind != nil {
		return o.bind(a, o)
	}
	return a.general(o)
}

// general gives the closure that passes a native's arguments as reflect values.
func (a *assembler) general(o *op) closure {
	do, call, args, results, valuesAt := o.do, o.call, a.slots(o.args), a.slots(o.results), a.routine.valuesAt
	switch {
	case call != nil:
		return func(r registers) { scatter(r, results, call(gather(r, valuesAt, args))) }
	case len(results) == 0:
		return func(r registers) { do(frameOf(r), gather(r, valuesAt, args)) }
	}
	result := &results[0]
	if offset := result.offset; o.results[0].typ.Kind() == reflect.Pointer { // such as a tensor
		return func(r registers) {
			*at[unsafe.Pointer](r, offset) = do(frameOf(r), gather(r, valuesAt, args)).UnsafePointer()
		}
	}
	return func(r registers) { result.set(r, do(frameOf(r), gather(r, valuesAt, args))) }
}

func scatter(r registers, slots []slot, values []reflect.Value) {
	for i := range slots {
		slots[i].set(r, values[i])
	}
}
