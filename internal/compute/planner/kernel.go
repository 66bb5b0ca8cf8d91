package planner

import (
	"slices"

	"gokernel/internal/device"
	"gokernel/internal/device/fused"
	"gokernel/internal/device/op"
	"gokernel/internal/dtype"
)

// A kernelBuilder writes the program of one step.
type kernelBuilder struct {
	kernelForm
	table           *sizeTable
	inputs, outputs []*node
	covers          []int
	positions       int // in the graph that is being planned
	reducedTo       int // likewise the rows, if it reduces
	transforms      int
	lines           fused.Lines // of those, in that graph
	here            *index      // the kernel's own position

	emitted  map[fused.Instruction]fused.Register
	elements map[element]fused.Register
	sizes    map[int]fused.Register
}

// An element is a node's value at an index.
type element struct {
	node *node
	at   *index
}

func newKernelBuilder(table *sizeTable) *kernelBuilder {
	k := &kernelBuilder{
		kernelForm: kernelForm{rows: None, signal: None},
		table:      table,
		emitted:    map[fused.Instruction]fused.Register{},
		elements:   map[element]fused.Register{},
		sizes:      map[int]fused.Register{},
	}
	k.here = &index{offset: k.emit(fused.Instruction{Kind: fused.Position, Type: dtype.Int64, Index: true})}
	return k
}

// Beyond these a kernel takes no more outputs. They keep it quick to compile, and its arguments within CUDA's 4 KiB.
const (
	mostArgumentBytes = 1500
	mostFlops         = 2500
	// A thread of a kernel that transforms has several times the code.
	mostFlopsWithTransform = 200
	mostTransforms         = 2
)

// accepts reports whether n is over the same grid as the kernel, which has room for it.
func (k *kernelBuilder) accepts(n *node) bool {
	if k.outputs[0].Host != n.Host || k.positions != n.grid().Len() || k.argumentBytes() > mostArgumentBytes {
		return false
	}
	reduces, scatters, limit := k.Writes(fused.Reduced), k.Writes(fused.Scattered), mostFlops
	fits := true
	switch r := n.Recipe.(type) {
	case Reduction:
		fits = !scatters && k.transforms == 0 && (!reduces || k.reducedTo == n.Len())
	case Scatter:
		fits = !reduces && k.transforms == 0
	case Transform:
		fits = !reduces && !scatters && (k.transforms == 0 || k.transforms < mostTransforms && k.lines == r.lines(n.grid().Shape))
		limit = mostFlopsWithTransform
	}
	if k.transforms > 0 {
		limit = mostFlopsWithTransform
	}
	return fits && k.Flops() < limit
}

// argumentBytes counts a size with the two words that make dividing by it quick.
func (k *kernelBuilder) argumentBytes() int {
	bytes := 8 * (len(k.inputs) + len(k.outputs) + len(k.sizes))
	for _, in := range k.Code {
		if in.Kind == fused.Param {
			bytes += op.Register(in.Type).Size()
		}
	}
	return bytes
}

// grid is the node that has one element for each position of n's kernel.
func (n *node) grid() *node {
	switch n.Recipe.(type) {
	case Reduction, Scatter:
		return n.operands[0]
	}
	if n.is(device.RealToComplex) {
		return n.operands[0]
	}
	return n
}

// addOutput makes the kernel compute and write a stored node.
func (k *kernelBuilder) addOutput(n *node) {
	if len(k.Outputs) == 0 {
		k.grid, k.positions = n.grid().index, n.grid().Len()
	}
	k.covers = append(k.covers, n.index)
	out := fused.Output{Type: n.Type}
	switch r := n.Recipe.(type) {
	case Reduction:
		k.rows, k.reducedTo = n.index, n.Len()
		k.Interleaved = k.Interleaved || r.Interleaved
		out.Value = k.convert(k.read(n.operands[0], k.here), r.In)
		out.Write, out.Reduce, out.Initial = fused.Reduced, r.Op, k.literal(r.In, r.Initial)
	case Scatter:
		out.Value = k.convert(k.read(n.operands[0], k.here), n.Type)
		out.Write, out.Offset = fused.Scattered, k.offsetInto(n, n.operands[1], k.here)
	case Transform:
		out.Value = k.transform(r, n)
		if r.Kind == device.RealToComplex {
			out.Write = fused.Halved
		}
	default:
		out.Value = k.compute(n, k.here)
	}
	if out.Write == fused.Everywhere {
		k.elements[element{n, k.here}] = out.Value
	}
	k.Outputs = append(k.Outputs, out)
	k.outputs = append(k.outputs, n)
}

// offsetInto gives an element of some offsets, brought inside an array.
func (k *kernelBuilder) offsetInto(array, offsets *node, at *index) fused.Register {
	return k.apply(op.Nearest, dtype.Int64, k.read(offsets, at), k.parameter(dtype.Int64, false, k.sizeOf(array.Len())))
}

// read gives an element, from memory if the node is stored by an earlier step.
func (k *kernelBuilder) read(n *node, at *index) fused.Register {
	r, known := k.elements[element{n, at}]
	if known {
		return r
	}
	if n.stored {
		r = k.load(n, at)
	} else {
		r = k.compute(n, at)
	}
	k.elements[element{n, at}] = r
	return r
}

func (k *kernelBuilder) compute(n *node, at *index) fused.Register {
	k.covers = append(k.covers, n.index)
	switch r := n.Recipe.(type) {
	case Constant:
		return k.parameter(n.Type, false, parameter{kind: scalarParameter, of: n.index})
	case Positions:
		return k.emit(fused.Instruction{Kind: fused.Convert, Type: dtype.Int64}, k.offset(at))
	case Convert:
		return k.convert(k.read(n.operands[0], at), n.Type)
	case View:
		return k.readThrough(r, n, at)
	case Gather:
		source := n.operands[0]
		offset := k.offsetInto(source, n.operands[1], at)
		return k.emit(fused.Instruction{Kind: fused.Gather, Type: n.Type, Slot: k.slotOf(source)}, offset)
	case Apply:
		operands := make([]fused.Register, len(n.operands))
		for i, operand := range n.operands {
			operands[i] = k.read(operand, at)
		}
		// A narrow integer wraps after every operation, as it would in memory.
		return k.convert(k.apply(r.Op, op.Register(n.Type), operands...), n.Type)
	}
	return k.read(n.operands[0], at) // a reshape
}

func (k *kernelBuilder) load(n *node, at *index) fused.Register {
	return k.emit(fused.Instruction{Kind: fused.Load, Type: n.Type, Slot: k.slotOf(n)}, k.offset(at))
}

func (k *kernelBuilder) slotOf(n *node) int {
	slot := slices.Index(k.inputs, n)
	if slot < 0 {
		slot = k.Inputs
		k.Inputs++
		k.inputs = append(k.inputs, n)
	}
	return slot
}

func (k *kernelBuilder) convert(r fused.Register, to dtype.DType) fused.Register {
	if k.Code[r].Type == to {
		return r
	}
	return k.emit(fused.Instruction{Kind: fused.Convert, Type: to}, r)
}

func (k *kernelBuilder) apply(o *op.Op, result dtype.DType, operands ...fused.Register) fused.Register {
	return k.emit(fused.Instruction{Kind: fused.Apply, Type: result, Op: o}, operands...)
}

// literal adds a parameter whose value is in the form's key.
func (k *kernelBuilder) literal(d dtype.DType, value fused.Scalar) fused.Register {
	k.Params = append(k.Params, value)
	return k.emit(fused.Instruction{Kind: fused.Param, Type: d, Slot: len(k.Params) - 1})
}

// parameter adds one that a layout or a launch fills in. Equal scalars do not share one, or the code would change with them.
func (k *kernelBuilder) parameter(d dtype.DType, isIndex bool, p parameter) fused.Register {
	p.slot = len(k.Params)
	k.Params, k.parameters = append(k.Params, fused.Scalar{}), append(k.parameters, p)
	return k.emit(fused.Instruction{Kind: fused.Param, Type: d, Index: isIndex, Slot: p.slot})
}

func (k *kernelBuilder) sizeOf(n int) parameter {
	number, known := k.table.numbers[n]
	if !known {
		panic("planner: a kernel needs a size that is not in its form's key")
	}
	return parameter{kind: sizeParameter, of: number}
}

// emit adds an instruction, unless the kernel has it already.
func (k *kernelBuilder) emit(in fused.Instruction, args ...fused.Register) fused.Register {
	in.Args = [3]fused.Register{fused.None, fused.None, fused.None}
	copy(in.Args[:], args)
	r, known := k.emitted[in]
	if !known {
		r = fused.Register(len(k.Code))
		k.Code = append(k.Code, in)
		k.emitted[in] = r
	}
	return r
}
