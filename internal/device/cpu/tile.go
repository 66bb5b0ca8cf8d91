package cpu

// Positions in their order would take one element from each cache line of a transposed input. Such a kernel's positions
// are taken as a matrix whose columns lie along that input's memory, and a block is a tile of the matrix.
const (
	tileRows    = 16
	tileColumns = blockLength / tileRows
)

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
