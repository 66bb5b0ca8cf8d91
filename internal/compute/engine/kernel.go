package engine

import (
	"slices"

	"gokernel/internal/device/fused"
	"gokernel/internal/device/op"
	"gokernel/internal/dtype"
)

// A kernelBuilder writes the program of one step.
type kernelBuilder struct {
	fused.Kernel
	inputs, outputs []*node
	constants       []constantParam
	here            *index // the kernel's own position

	emitted  map[fused.Instruction]fused.Register
	elements map[element]fused.Register
	sizes    map[int]fused.Register
}

// A constantParam is a parameter that takes the value of a constant node, anew at each run.
type constantParam struct{ slot, node int }

// An element is a node's value at an index.
type element struct {
	node *node
	at   *index
}

func newKernelBuilder() *kernelBuilder {
	k := &kernelBuilder{
		emitted:  map[fused.Instruction]fused.Register{},
		elements: map[element]fused.Register{},
		sizes:    map[int]fused.Register{},
	}
	k.here = &index{offset: k.emit(fused.Instruction{Kind: fused.Position, Type: dtype.Int64, Index: true})}
	return k
}

// accepts reports whether n is over the same grid as the kernel, which has room for more.
func (k *kernelBuilder) accepts(n *node) bool {
	if k.outputs[0].host != n.host || len(k.Params)+len(k.inputs)+len(k.outputs) > maxWeight {
		return false
	}
	if _, reduces := n.recipe.(Reduction); reduces {
		return k.Rows*k.Columns == n.operands[0].Len() && (!k.Reduces() || k.Rows == n.Len())
	}
	return k.Rows*k.Columns == n.Len()
}

// addOutput makes the kernel compute and write a stored node.
func (k *kernelBuilder) addOutput(n *node) {
	out := fused.Output{Type: n.dtype}
	k.Extent = max(k.Extent, n.Len())
	if r, reduces := n.recipe.(Reduction); reduces {
		k.Rows, k.Columns = n.Len(), n.operands[0].Len()/n.Len()
		k.Interleaved = k.Interleaved || r.Interleaved
		out.Value = k.convert(k.read(n.operands[0], k.here), r.In)
		out.Reduce, out.Initial = r.Op, k.param(r.In, r.Initial)
	} else {
		if len(k.Outputs) == 0 {
			k.Rows, k.Columns = 1, n.Len()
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
	k.Extent = max(k.Extent, n.Len())
	if n.stored {
		r = k.load(n, at)
	} else {
		r = k.compute(n, at)
	}
	k.elements[element{n, at}] = r
	return r
}

func (k *kernelBuilder) compute(n *node, at *index) fused.Register {
	switch r := n.recipe.(type) {
	case constant:
		k.constants = append(k.constants, constantParam{slot: len(k.Params), node: n.index})
		return k.param(n.dtype, r.value)
	case positions:
		return k.emit(fused.Instruction{Kind: fused.Convert, Type: dtype.Int64}, k.offset(at))
	case convert:
		return k.convert(k.read(n.operands[0], at), n.dtype)
	case view:
		return k.readThrough(r, n, at)
	case gathered:
		source, offset := n.operands[0], k.read(n.operands[1], at)
		offset = k.apply(op.Nearest, dtype.Int64, offset, k.param(dtype.Int64, fused.Int(int64(source.Len()))))
		return k.emit(fused.Instruction{Kind: fused.Gather, Type: n.dtype, Slot: k.slotOf(source)}, offset)
	case apply:
		operands := make([]fused.Register, len(n.operands))
		for i, operand := range n.operands {
			operands[i] = k.read(operand, at)
		}
		// A narrow integer wraps after every operation, as it would in memory.
		return k.convert(k.apply(r.op, op.Register(n.dtype), operands...), n.dtype)
	}
	return k.read(n.operands[0], at) // a reshape
}

func (k *kernelBuilder) load(n *node, at *index) fused.Register {
	return k.emit(fused.Instruction{Kind: fused.Load, Type: n.dtype, Slot: k.slotOf(n)}, k.offset(at))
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

// param adds a parameter. Equal values do not share one, or the code would change with them.
func (k *kernelBuilder) param(d dtype.DType, value fused.Scalar) fused.Register {
	k.Params = append(k.Params, value)
	return k.emit(fused.Instruction{Kind: fused.Param, Type: d, Slot: len(k.Params) - 1})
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
