package cpu

import (
	"context"
	"math/bits"
	"unsafe"

	"gokernel/internal/device/fused"
)

// A row is cut into blocks from its start. Each block is folded by halves, at powers of two, and the blocks of a chunk
// are added up in turn. The chunks' totals are then taken as one chunk. That order depends on nothing but the row's
// length, so a result has the same bits whether the kernel goes across its rows or down them.

// reduceAcross takes blocks that are some whole rows, or a part of one.
func (t *thread) reduceAcross(rows, columns span) {
	for rows := range rows.parts(max(blockLength/t.columns, 1)) {
		for block := range columns.parts(blockLength) {
			t.runBlock(rows.start*t.columns+block.start, 1, rows.length*block.length)
			for i := range t.Outputs {
				out := &t.Outputs[i]
				for row := 0; out.Reduce != nil && row < rows.length; row++ {
					if block.start == columns.start {
						t.resetTotal(i)
					}
					t.accumulate(i, unsafe.Add(t.registers[out.Value], row*block.length*t.TypeOf(out.Value).Size()), block.length)
					if block.end() == columns.end() {
						t.finish(i, span{rows.start + row, 1}, columns, unsafe.Pointer(&t.totals[i]))
					}
				}
			}
		}
	}
}

// accumulate folds n values onto each other, and the result into the output's total.
func (t *thread) accumulate(output int, values unsafe.Pointer, n int) {
	out := &t.Outputs[output]
	register := t.TypeOf(out.Value)
	combine, size := out.Reduce.CPU[register], register.Size()
	for ; n > 1; values = t.scratch {
		half := 1 << (bits.Len(uint(n-1)) - 1)
		paired := n - half
		combine(paired, t.scratch, values, unsafe.Add(values, half*size), nil)
		if paired < half {
			copy(bytesAt(t.scratch, half*size)[paired*size:], bytesAt(values, half*size)[paired*size:])
		}
		n = half
	}
	total := unsafe.Pointer(&t.totals[output])
	combine(1, total, total, values, nil)
}

// reduceDownward takes blocks that are one column of many rows, and combines them element by element.
func (t *thread) reduceDownward(ctx context.Context, rows, columns span) {
	levels := bits.Len(uint(min(t.columns, blockLength)-1)) + 2
	t.stack = resized(t.stack, levels*len(t.Outputs)*t.length)
	for rows := range rows.parts(blockLength) {
		t.eachReduction(func(i int, out *fused.Output) {
			moverOf(t.TypeOf(out.Value)).fill(t.stacked(0, i), t.registers[out.Initial], rows.length)
		})
		for block := range columns.parts(blockLength) {
			if ctx.Err() != nil {
				return
			}
			t.foldColumns(0, rows, block.start, 1, block.end())
		}
		t.eachReduction(func(i int, _ *fused.Output) { t.finish(i, rows, columns, t.stacked(0, i)) })
	}
}

// foldColumns folds the columns that are a step apart, from first to end, and combines that into a level of the stack.
func (t *thread) foldColumns(level int, rows span, first, step, end int) {
	t.runBlock(rows.start*t.columns+first, t.columns, rows.length)
	alone := first+step >= end
	if !alone {
		t.eachReduction(func(i int, out *fused.Output) {
			d := t.TypeOf(out.Value)
			convert(rows.length, t.stacked(level+1, i), d, t.registers[out.Value], d)
		})
		for apart := 1 << (bits.Len(uint(end-1-first)) - 1); apart >= step; apart /= 2 {
			t.foldColumns(level+1, rows, first+apart, 2*apart, end)
		}
	}
	t.eachReduction(func(i int, out *fused.Output) {
		folded := t.registers[out.Value]
		if !alone {
			folded = t.stacked(level+1, i)
		}
		out.Reduce.CPU[t.TypeOf(out.Value)](rows.length, t.stacked(level, i), t.stacked(level, i), folded, nil)
	})
}

func (t *thread) stacked(level, output int) unsafe.Pointer {
	return unsafe.Pointer(&t.stack[(level*len(t.Outputs)+output)*t.length])
}

func (t *thread) eachReduction(visit func(output int, out *fused.Output)) {
	for i := range t.Outputs {
		if t.Outputs[i].Reduce != nil {
			visit(i, &t.Outputs[i])
		}
	}
}

// finish writes the totals of one chunk of some rows.
func (t *thread) finish(output int, rows, columns span, totals unsafe.Pointer) {
	out := &t.Outputs[output]
	register := t.TypeOf(out.Value)
	if t.chunks == 1 {
		convert(rows.length, t.outputAt(output, rows.start), out.Type, totals, register)
		return
	}
	for i := range rows.length {
		convert(1, t.partial(output, rows.start+i, columns.start/chunkLength), register, unsafe.Add(totals, i*register.Size()), register)
	}
}

func (t *thread) partial(output, row, chunk int) unsafe.Pointer {
	return unsafe.Pointer(&t.partials[output][(row*t.chunks+chunk)*t.TypeOf(t.Outputs[output].Value).Size()])
}

func (t *thread) resetTotal(output int) {
	*(*fused.Scalar)(unsafe.Pointer(&t.totals[output])) = t.args.Params[t.Code[t.Outputs[output].Initial].Slot]
}

// combinePartials finishes the rows that were spread over several tasks.
func (t *thread) combinePartials() {
	for i, partials := range t.partials {
		for row := 0; partials != nil && row < t.rows; row++ {
			t.resetTotal(i)
			for chunks := range (span{0, t.chunks}).parts(blockLength) {
				t.accumulate(i, t.partial(i, row, chunks.start), chunks.length)
			}
			convert(1, t.outputAt(i, row), t.Outputs[i].Type, unsafe.Pointer(&t.totals[i]), t.TypeOf(t.Outputs[i].Value))
		}
	}
}
