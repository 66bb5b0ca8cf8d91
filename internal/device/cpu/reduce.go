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
	for rows := range rows.parts(max(blockLength/t.columns&^3, 1)) { // fours are quick to transpose
		t.resetTotals(rows.length)
		for block := range columns.parts(blockLength) {
			t.runBlock(rows.start*t.columns+block.start, 1, rows.length*block.length)
			t.eachReduction(func(i int, out *fused.Output) { t.fold(i, t.registers[out.Value], rows.length, block.length) })
		}
		t.finish(rows, columns)
	}
}

// fold combines the values of some rows into their totals. It transposes them, so that each halving is one call.
func (t *thread) fold(output int, values unsafe.Pointer, rows, columns int) {
	out := &t.Outputs[output]
	register := t.TypeOf(out.Value)
	combine, size := out.Reduce.CPU[register], rows*register.Size()
	if rows > 1 {
		moverOf(register).transpose(t.scratch, values, rows, columns)
		values = t.scratch
	}
	for ; columns > 1; values = t.scratch {
		half := 1 << (bits.Len(uint(columns-1)) - 1)
		paired := columns - half
		combine(paired*rows, t.scratch, values, unsafe.Add(values, half*size), nil)
		if paired < half {
			copy(bytesAt(t.scratch, half*size)[paired*size:], bytesAt(values, half*size)[paired*size:])
		}
		columns = half
	}
	combine(rows, t.stacked(0, output), t.stacked(0, output), values, nil)
}

// reduceDownward takes blocks that are one column of many rows, and combines them element by element.
func (t *thread) reduceDownward(ctx context.Context, rows, columns span) {
	for rows := range rows.parts(blockLength) {
		t.resetTotals(rows.length)
		for block := range columns.parts(blockLength) {
			t.foldColumns(ctx, 0, rows, block.start, 1, block.end())
		}
		t.finish(rows, columns)
	}
}

// foldColumns folds the columns that are a step apart, from first to end, and combines that into a level of the stack.
func (t *thread) foldColumns(ctx context.Context, level int, rows span, first, step, end int) {
	t.runBlock(rows.start*t.columns+first, t.columns, rows.length)
	alone := first+step >= end
	if !alone {
		t.eachReduction(func(i int, out *fused.Output) {
			d := t.TypeOf(out.Value)
			convert(rows.length, t.stacked(level+1, i), d, t.registers[out.Value], d)
		})
		for apart := 1 << (bits.Len(uint(end-1-first)) - 1); apart >= step && ctx.Err() == nil; apart /= 2 {
			t.foldColumns(ctx, level+1, rows, first+apart, 2*apart, end)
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

// stacked is a block of partial results, one for each row. Level 0 has the totals.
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

func (t *thread) resetTotals(rows int) {
	t.eachReduction(func(i int, out *fused.Output) {
		moverOf(t.TypeOf(out.Value)).fill(t.stacked(0, i), t.registers[out.Initial], rows)
	})
}

// finish writes the totals of a chunk of some rows, or of all their columns.
func (t *thread) finish(rows, columns span) {
	t.eachReduction(func(i int, out *fused.Output) {
		if register := t.TypeOf(out.Value); columns.length == t.columns {
			convert(rows.length, t.outputAt(i, rows.start), out.Type, t.stacked(0, i), register)
		} else {
			moverOf(register).write(t.partial(i, rows.start, columns.start/chunkLength), t.stacked(0, i), t.chunks, rows.length)
		}
	})
}

func (t *thread) partial(output, row, chunk int) unsafe.Pointer {
	return unsafe.Pointer(&t.partials[output][(row*t.chunks+chunk)*t.TypeOf(t.Outputs[output].Value).Size()])
}

// combinePartials finishes the rows that were spread over several tasks.
func (t *thread) combinePartials() {
	for row := 0; t.partials != nil && row < t.rows; row++ {
		t.resetTotals(1)
		for chunks := range (span{0, t.chunks}).parts(blockLength) {
			t.eachReduction(func(i int, _ *fused.Output) { t.fold(i, t.partial(i, row, chunks.start), 1, chunks.length) })
		}
		t.finish(span{row, 1}, span{0, t.columns})
	}
}
