package cpu

import (
	"unsafe"

	"gokernel/internal/device/fused"
	"gokernel/internal/device/op"
)

// shortestRun is the length of axis below which cutting blocks at its ends costs more than computing every index.
const shortestRun = 32

// A line is an index register over a block. Blocks are cut wherever an index jumps, as at the end of a
// row, so most indices are straight, first + step×i, and a slice or a roll reads memory where it lies.
type line struct {
	first, step int64
	straight    bool
	written     bool // whether the register's storage has the values
}

func (l *line) write(values []int64) {
	if !l.written {
		for i := range values {
			values[i] = l.first + l.step*int64(i)
		}
		l.written = true
	}
}

// evaluateIndices returns the length of the block at start, which is at most n.
func (t *thread) evaluateIndices(start, n int) int {
	for i := range t.Code {
		switch in := &t.Code[i]; {
		case in.Kind == fused.Position:
			t.lines[i] = line{first: int64(start), step: 1, straight: true}
		case in.Kind != fused.Apply || !in.Index:
		case t.staysStraight(in):
			if in.Op != op.MulAdd {
				n = t.lines[in.Args[0]].run(t.lines[in.Args[1]].first, n)
			}
			t.lines[i] = t.extend(i, n)
		default:
			t.evaluate(i, n)
			t.lines[i] = line{written: true}
		}
	}
	return n
}

func (t *thread) staysStraight(in *fused.Instruction) bool {
	for _, r := range in.Args {
		if r != fused.None && !t.lines[r].straight {
			return false
		}
	}
	step, length := t.lines[in.Args[0]].step, t.lines[in.Args[1]].first
	return in.Op == op.MulAdd || length >= shortestRun*max(step, -step)
}

// run is how many of n positions stay between the two multiples of length that the first is between.
func (l *line) run(length int64, n int) int {
	within := (l.first%length + length) % length
	switch {
	case l.step > 0:
		return int(min((length-1-within)/l.step+1, int64(n)))
	case l.step < 0:
		return int(min(within/-l.step+1, int64(n)))
	}
	return n
}

// extend finds an instruction's line from its first two values.
func (t *thread) extend(i, n int) line {
	points := &t.points
	for arg, r := range t.Code[i].Args {
		if r != fused.None {
			l := &t.lines[r]
			points[arg] = [2]int64{l.first, l.first + l.step*int64(min(n-1, 1))}
		}
	}
	at := func(row int) unsafe.Pointer { return unsafe.Pointer(&points[row]) }
	t.apply[i](2, at(3), at(0), at(1), at(2))
	return line{first: points[3][0], step: points[3][1] - points[3][0], straight: true}
}
