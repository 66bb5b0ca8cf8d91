package cpu

import (
	"unsafe"

	"gokernel/internal/device/fused"
	"gokernel/internal/device/op"
)

// Positions in their order would take one element from each cache line of a transposed input. Such a kernel's positions
// are taken as a matrix whose columns lie along that input's memory, and a block is a tile of the matrix.
const (
	tileRows    = 16
	tileColumns = blockLength / tileRows
)

// transposedWidth gives the length of that matrix's rows, or 0 if no input is read so. It affects only the speed.
func (p *program) transposedWidth() int {
	total := p.Rows * p.Columns
	if p.reduces || total < chunkLength {
		return 0
	}
	middle := total / 2
	here := p.indicesAt(middle)
	// The nearer of two neighbours, since one of them may be beyond the end of an axis.
	distance := func(offset fused.Register, apart int) int {
		before, after := here[offset]-p.indicesAt(middle - apart)[offset], p.indicesAt(middle + apart)[offset]-here[offset]
		return int(min(max(before, -before), max(after, -after)))
	}
	for _, load := range p.Code {
		if load.Kind != fused.Load || distance(load.Args[0], 1)*load.Type.Size() < cacheLine {
			continue
		}
		for _, in := range p.Code {
			if in.Op != op.Quotient || !in.Index {
				continue
			}
			if width := int(here[in.Args[1]]); tileColumns <= width && width < middle && total%width == 0 && distance(load.Args[0], width) == 1 {
				return width
			}
		}
	}
	return 0
}

// indicesAt evaluates the index registers for one position.
func (p *program) indicesAt(position int) []int64 {
	values := make([]int64, len(p.Code))
	at := func(r fused.Register) unsafe.Pointer { return unsafe.Pointer(&values[max(r, 0)]) }
	for i, in := range p.Code {
		switch {
		case in.Kind == fused.Position:
			values[i] = int64(position)
		case in.Index && in.Kind == fused.Apply:
			p.apply[i](1, unsafe.Pointer(&values[i]), at(in.Args[0]), at(in.Args[1]), at(in.Args[2]))
		default:
			values[i], _ = p.IndexValue(fused.Register(i))
		}
	}
	return values
}

// runTiles evaluates some columns of some rows.
func (t *thread) runTiles(rows, columns span) {
	for rows := range rows.parts(tileRows) {
		for columns := range columns.parts(tileColumns) {
			corner, n := rows.start*t.columns+columns.start, rows.length*columns.length
			t.positions = t.positions[:0]
			for i := range rows.length {
				t.positions = append(t.positions, run{span{i * columns.length, columns.length}, int64(corner + i*t.columns), 1})
			}
			t.evaluateBlock(n)
			for i, out := range t.Outputs {
				moverOf(out.Type).writeRows(t.outputAt(i, corner), t.narrowed(out, n), t.columns, rows.length, columns.length)
			}
		}
	}
}
