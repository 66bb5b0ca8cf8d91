package cpu

import (
	"slices"
	"sync"
	"unsafe"

	"gokernel/internal/device/fused"
	"gokernel/internal/device/op"
	"gokernel/internal/dtype"
)

// blockLength spreads the cost of interpreting an instruction, while a kernel's registers stay in the cache.
const blockLength = 1024

// A thread evaluates a kernel's instructions for a block of positions at a time.
type thread struct {
	launch
	memory    []complex128     // that storage and scratch point into
	storage   []unsafe.Pointer // a block for each instruction
	registers []unsafe.Pointer // each instruction's values: its storage, or a part of an input
	lines     []line           // each index instruction's values
	length    int              // of a block
	scratch   unsafe.Pointer
	points    [4][2]int64  // three operands and a result, for extend
	totals    []complex128 // each reduction's total for the row so far, in its register type
}

// idleThreads are shared by all kernels, so that a prepared one keeps no scratch memory.
var idleThreads = sync.Pool{New: func() any { return new(thread) }}

func newThread(l launch) *thread {
	t := idleThreads.Get().(*thread)
	t.launch, t.length = l, min(blockLength, l.Rows*l.Columns)
	t.storage, t.registers = resized(t.storage, len(l.Code)), resized(t.registers, len(l.Code))
	t.lines, t.totals = resized(t.lines, len(l.Code)), resized(t.totals, len(l.Outputs))
	t.memory = resized(t.memory, (len(l.Code)+1)*t.length)
	t.scratch = unsafe.Pointer(&t.memory[0])
	used := t.length
	for i, in := range l.Code {
		t.storage[i] = unsafe.Pointer(&t.memory[used])
		t.registers[i] = t.storage[i]
		used += divideUp(t.length*op.Register(in.Type).Size(), dtype.Complex128.Size())
	}
	t.loadUniforms()
	return t
}

// resized gives n elements with any contents.
func resized[T any](list []T, n int) []T { return slices.Grow(list[:0], n)[:n] }

func (t *thread) release() {
	clear(t.registers) // they may point into memory that is about to be unmapped
	t.launch = launch{}
	idleThreads.Put(t)
}

func (t *thread) loadUniforms() {
	for i, in := range t.Code {
		if in.Kind != fused.Param {
			if t.uniform[i] {
				t.evaluate(i, t.length)
			}
			continue
		}
		value, size := &t.args.Params[in.Slot], op.Register(in.Type).Size()
		fill(bytesAt(t.storage[i], t.length*size), value[:size])
		if in.Index {
			t.lines[i] = line{first: value.Int(), straight: true, written: true}
		}
	}
}

func (t *thread) runTask(task int) {
	start, end := t.bounds(task)
	t.resetTotals()
	for n := 0; start < end; start += n {
		n = t.evaluateIndices(start, min(blockLength, end-start))
		for i := range t.Code {
			if !t.Code[i].Index && !t.uniform[i] {
				t.evaluate(i, n)
			}
		}
		t.detachOutputs(n)
		for i, out := range t.Outputs {
			if out.Reduce != nil {
				t.reduce(i, start, n)
			} else {
				convert(n, t.outputAt(i, start), out.Type, t.registers[out.Value], t.TypeOf(out.Value))
			}
		}
	}
	for i, partials := range t.partials {
		if partials != nil {
			partials[task] = t.totals[i]
		}
	}
}

func (t *thread) evaluate(i, n int) {
	in, out := &t.Code[i], t.storage[i]
	switch in.Kind {
	case fused.Load:
		t.registers[i] = t.widen(n, out, t.load(in, out, n), in.Type)
	case fused.Gather:
		target, offsets := t.narrowTarget(out, in.Type), unsafe.Slice((*int64)(t.operand(in.Args[0], n)), n)
		gatherers[in.Type.Size()](target, pointer(t.args.Buffers[in.Slot]), offsets)
		t.widen(n, out, target, in.Type)
	case fused.Convert:
		target := t.narrowTarget(out, in.Type)
		convert(n, target, in.Type, t.operand(in.Args[0], n), t.TypeOf(in.Args[0]))
		t.widen(n, out, target, in.Type)
	case fused.Apply:
		t.apply[i](n, out, t.operand(in.Args[0], n), t.operand(in.Args[1], n), t.operand(in.Args[2], n))
	}
}

func (t *thread) operand(r fused.Register, n int) unsafe.Pointer {
	if r == fused.None {
		return nil
	}
	if t.Code[r].Index {
		t.lines[r].write(unsafe.Slice((*int64)(t.storage[r]), n))
	}
	return t.registers[r]
}

// detachOutputs copies the values that still point into an input, which another output may overwrite.
func (t *thread) detachOutputs(n int) {
	for _, out := range t.Outputs {
		if r := out.Value; len(t.Outputs) > 1 && t.registers[r] != t.storage[r] {
			convert(n, t.storage[r], t.TypeOf(r), t.registers[r], t.TypeOf(r))
			t.registers[r] = t.storage[r]
		}
	}
}

// load returns the elements that an instruction reads, copied only if they are not contiguous.
func (t *thread) load(in *fused.Instruction, out unsafe.Pointer, n int) unsafe.Pointer {
	buffer, size, at := pointer(t.args.Buffers[in.Slot]), in.Type.Size(), &t.lines[in.Args[0]]
	target := t.narrowTarget(out, in.Type)
	switch first := unsafe.Add(buffer, int(at.first)*size); {
	case at.straight && at.step == 1:
		return first
	case at.straight && at.step == 0:
		fill(bytesAt(target, n*size), bytesAt(first, size))
	default:
		gatherers[size](target, buffer, unsafe.Slice((*int64)(t.operand(in.Args[0], n)), n))
	}
	return target
}

// narrowTarget is where to put elements of type d on their way to the register out.
func (t *thread) narrowTarget(out unsafe.Pointer, d dtype.DType) unsafe.Pointer {
	if d == op.Register(d) {
		return out
	}
	return t.scratch
}

// widen returns elements of type d in their register type, using out if they are not in it already.
func (t *thread) widen(n int, out, elements unsafe.Pointer, d dtype.DType) unsafe.Pointer {
	if d == op.Register(d) {
		return elements
	}
	convert(n, out, op.Register(d), elements, d)
	return out
}

func convert(n int, dst unsafe.Pointer, to dtype.DType, src unsafe.Pointer, from dtype.DType) {
	if from == to {
		copy(bytesAt(dst, n*to.Size()), bytesAt(src, n*to.Size()))
		return
	}
	op.Converter(from, to)(n, dst, src, nil, nil)
}

// gatherers is indexed by the size of an element.
var gatherers = [...]func(dst, src unsafe.Pointer, offsets []int64){
	1: gather[uint8], 2: gather[uint16], 4: gather[uint32], 8: gather[uint64], 16: gather[[2]uint64],
}

func gather[T any](dst, src unsafe.Pointer, offsets []int64) {
	elements := unsafe.Slice((*T)(dst), len(offsets))
	for i, offset := range offsets {
		elements[i] = *(*T)(unsafe.Add(src, offset*int64(unsafe.Sizeof(elements[0]))))
	}
}

func bytesAt(p unsafe.Pointer, n int) []byte { return unsafe.Slice((*byte)(p), n) }

func fill(dst, pattern []byte) {
	for n := copy(dst, pattern); n < len(dst); n *= 2 {
		copy(dst[n:], dst[:n])
	}
}
