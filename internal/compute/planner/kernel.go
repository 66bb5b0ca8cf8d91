package planner

import (
	"slices"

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
	positions       int    // in the graph that is being planned
	reducedTo       int    // likewise the rows, if it reduces
	here            *index // the kernel's own position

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
		kernelForm: kernelForm{rows: None},
		table:      table,
		emitted:    map[fused.Instruction]fused.Register{},
		elements:   map[element]fused.Register{},
		sizes:      map[int]fused.Register{},
	}
	k.here = &index{offset: k.emit(fused.Instruction{Kind: fused.Position, Type: dtype.Int64, Index: true})}
	return k
}

// accepts reports whether n is over the same grid as the kernel, which has room for more.
func (k *kernelBuilder) accepts(n *node) bool {
	if k.outputs[0].Host != n.Host || len(k.Params)+len(k.inputs)+len(k.outputs) > maxWeight {
		return false
	}
	if _, reduces := n.Recipe.(Reduction); reduces {
		return k.positions == n.operands[0].Len() && (!k.Reduces() || k.reducedTo == n.Len())
	}
	return k.positions == n.Len()
}

// addOutput makes the kernel compute and write a stored node.
func (k *kernelBuilder) addOutput(n *node) {
	out := fused.Output{Type: n.Type}
	if r, reduces := n.Recipe.(Reduction); reduces {
		k.grid, k.positions = n.operands[0].index, n.operands[0].Len()
		k.rows, k.reducedTo = n.index, n.Len()
		k.covers = append(k.covers, n.index)
		k.Interleaved = k.Interleaved || r.Interleaved
		out.Value = k.convert(k.read(n.operands[0], k.here), r.In)
		out.Reduce, out.Initial = r.Op, k.literal(r.In, r.Initial)
	} else {
		if len(k.Outputs) == 0 {
			k.grid, k.positions = n.index, n.Len()
		}
		out.Value = k.compute(n, k.here)
		k.elements[element{n, k.here}] = out.Value
	}
	k.Outputs = append(k.Outputs, out)
	k.outputs = append(k.outputs, n)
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
		source, offset := n.operands[0], k.read(n.operands[1], at)
		offset = k.apply(op.Nearest, dtype.Int64, offset, k.parameter(dtype.Int64, false, k.sizeOf(source.Len())))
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
