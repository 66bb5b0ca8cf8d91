package cpu

import (
	"context"
	"slices"
	"sync"
	"unsafe"

	"gokernel/internal/device/fused"
	"gokernel/internal/device/op"
	"gokernel/internal/dtype"
)

// A thread evaluates a kernel's instructions for a block of positions at a time.
type thread struct {
	launch
	memory    []byte
	scratch   unsafe.Pointer   // the first cache line of memory, from which the registers' offsets count
	blocks    []unsafe.Pointer // where each instruction writes: in memory, or in its output
	direct    []int            // the outputs that are written so
	registers []unsafe.Pointer // each instruction's values: its block, or a part of an input
	indices   []index          // each index instruction's values
	positions []run            // those of the block
	stack     []complex128     // the reductions' partial results
}

// idleThreads are shared by all kernels, so that a prepared one keeps no scratch memory.
var idleThreads = sync.Pool{New: func() any { return new(thread) }}

func newThread(l launch) *thread {
	t := idleThreads.Get().(*thread)
	t.launch, t.memory = l, resized(t.memory, l.bytes+cacheLine)
	t.scratch = unsafe.Pointer(&t.memory[-uintptr(unsafe.Pointer(&t.memory[0]))%cacheLine])
	t.registers, t.indices = resized(t.registers, len(l.Code)), resized(t.indices, len(l.Code))
	t.stack = resized(t.stack, l.levels()*len(l.Outputs)*l.length)
	t.blocks, t.direct = t.blocks[:0], t.direct[:0]
	for _, offset := range l.offsets {
		t.blocks = append(t.blocks, unsafe.Add(t.scratch, offset))
	}
	for i := range l.Outputs {
		if l.writesDirectly(i) {
			t.direct = append(t.direct, i)
		}
	}
	t.evaluateUniforms()
	return t
}

// writesDirectly reports whether an output's value can be computed into its buffer, which an input may share.
func (l *launch) writesDirectly(output int) bool {
	out := &l.Outputs[output]
	if out.Write != fused.Everywhere || l.downward || l.tiled || !l.varies[out.Value] || out.Type != l.TypeOf(out.Value) {
		return false
	}
	for i := range l.Code {
		if in := &l.Code[i]; in.Reads() && l.args.Buffers[in.Slot] == l.args.Buffers[l.Inputs+output] && l.lastRead[i] > int(out.Value) {
			return false
		}
	}
	return true
}

// resized gives n elements with any contents.
func resized[T any](list []T, n int) []T { return slices.Grow(list[:0], n)[:n] }

func (t *thread) release() {
	clear(t.registers) // they may point into memory that is about to be unmapped
	clear(t.blocks)
	t.launch = launch{}
	idleThreads.Put(t)
}

func (t *thread) evaluateUniforms() {
	for _, i := range t.uniform {
		in := &t.Code[i]
		switch {
		case in.Kind != fused.Param:
			t.evaluate(i, 1)
		case in.Slot < t.launchParams:
			t.registers[i] = unsafe.Pointer(&t.args.Params[in.Slot])
		default:
			t.registers[i] = unsafe.Pointer(&t.Params[in.Slot])
		}
		if in.Index {
			t.indices[i].setLine(*(*int64)(t.registers[i]), 0, t.length)
		} else {
			moverOf(op.Register(in.Type)).fill(t.blocks[i], t.registers[i], t.length)
		}
		t.registers[i] = t.blocks[i]
	}
}

func (t *thread) runTask(ctx context.Context, task int) {
	rows := span{0, t.rows}.part(task/t.chunks*t.rowsPerTask, t.rowsPerTask)
	columns := span{0, t.columns}.part(task%t.chunks*chunkLength, chunkLength)
	switch {
	case t.downward:
		t.reduceDownward(ctx, rows, columns)
	case t.reduces:
		t.reduceAcross(rows, columns)
	case t.tiled:
		t.runTiles(rows, columns)
	default:
		for block := range columns.parts(blockLength) {
			t.runBlock(block.start, 1, block.length)
		}
	}
}

// runBlock evaluates n positions that are a step apart, and writes the outputs that are not reductions.
func (t *thread) runBlock(start, step, n int) {
	for _, i := range t.direct {
		t.blocks[t.Outputs[i].Value] = t.outputAt(i, start)
	}
	t.positions = append(t.positions[:0], run{span{0, n}, int64(start), int64(step)})
	t.evaluateBlock(n)
	for i, out := range t.Outputs {
		switch {
		case out.Write != fused.Everywhere:
		case step == 1:
			convert(n, t.outputAt(i, start), out.Type, t.registers[out.Value], t.TypeOf(out.Value))
		default:
			moverOf(out.Type).write(t.outputAt(i, start), t.narrowed(out, n), step, n)
		}
	}
}

// evaluateBlock fills the registers for the thread's n positions.
func (t *thread) evaluateBlock(n int) {
	for _, i := range t.varying {
		switch in, x := &t.Code[i], &t.indices[i]; {
		case in.Kind == fused.Position:
			t.registers[i], x.runs, x.written = t.blocks[i], append(x.runs[:0], t.positions...), false
		case in.Index:
			t.evaluateIndex(i, n)
		default:
			t.evaluate(i, n)
		}
	}
	t.detachOutputs(n)
}

// narrowed gives an output's values in its buffer's type.
func (t *thread) narrowed(out fused.Output, n int) unsafe.Pointer {
	if out.Type == t.TypeOf(out.Value) {
		return t.registers[out.Value]
	}
	convert(n, t.scratch, out.Type, t.registers[out.Value], t.TypeOf(out.Value))
	return t.scratch
}

func (t *thread) evaluate(i, n int) {
	in, out := &t.Code[i], t.blocks[i]
	switch in.Kind {
	case fused.Load, fused.Gather:
		out = t.widen(n, out, t.load(in, t.narrowTarget(out, in.Type), n), in.Type)
	case fused.Convert:
		target := t.narrowTarget(out, in.Type)
		convert(n, target, in.Type, t.operand(in.Args[0]), t.TypeOf(in.Args[0]))
		t.widen(n, out, target, in.Type)
	case fused.Apply:
		if in.Op != op.Masked || !t.maskByRuns(in, out, n) {
			t.apply[i](n, out, t.operand(in.Args[0]), t.operand(in.Args[1]), t.operand(in.Args[2]))
		}
	}
	t.registers[i] = out
}

func (t *thread) operand(r fused.Register) unsafe.Pointer {
	if r == fused.None {
		return nil
	}
	if t.Code[r].Index {
		t.indices[r].write(t.registers[r])
	}
	return t.registers[r]
}

// detachOutputs copies the values that still point into an input, which another output may overwrite.
func (t *thread) detachOutputs(n int) {
	for _, out := range t.Outputs { // a scatter's offset has been clamped, so it is in its block
		if r := out.Value; len(t.Outputs) > 1 && t.registers[r] != t.blocks[r] {
			convert(n, t.blocks[r], t.TypeOf(r), t.registers[r], t.TypeOf(r))
			t.registers[r] = t.blocks[r]
		}
	}
}

// load returns the elements that an instruction reads, copied to target only if they are not contiguous.
func (t *thread) load(in *fused.Instruction, target unsafe.Pointer, n int) unsafe.Pointer {
	buffer, runs := pointer(t.args.Buffers[in.Slot]), t.runsOf(in.Args[0])
	switch {
	case len(runs) == 0:
		moverOf(in.Type).gather(target, buffer, unsafe.Slice((*int64)(t.registers[in.Args[0]]), n))
	case len(runs) == 1 && (runs[0].step == 1 || n == 1):
		return unsafe.Add(buffer, int(runs[0].first)*in.Type.Size())
	default:
		moverOf(in.Type).read(target, buffer, runs)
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
