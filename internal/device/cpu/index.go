package cpu

import (
	"unsafe"

	"gokernel/internal/device/fused"
	"gokernel/internal/device/op"
)

// shortestRun is the length of axis below which following runs costs more than computing every index.
const shortestRun = 12

// An index is an index register over a block. It jumps only here and there, as at the end of a row, so it
// is kept as a few straight runs, and a slice, a pad or a roll reads memory a run at a time.
type index struct {
	runs    []run // or none, if they would be too short
	written bool  // whether the register has the values
}

// A run has the values first, first + step and so on, over a span of the block.
type run struct {
	span
	first, step int64
}

func (r *run) at(position int) int64 { return r.first + r.step*int64(position-r.start) }

func (x *index) setLine(first, step int64, n int) {
	x.runs, x.written = append(x.runs[:0], run{span{0, n}, first, step}), false
}

// extended lengthens the last run if it can, so that whole rows that follow each other in memory are read as one.
func extended(runs []run, next run) []run {
	if n := len(runs); n > 0 {
		if last := &runs[n-1]; last.step == next.step && last.first+last.step*int64(last.length) == next.first {
			last.length += next.length
			return runs
		}
	}
	return append(runs, next)
}

func (x *index) write(register unsafe.Pointer) {
	if x.written {
		return
	}
	for _, r := range x.runs {
		values, next := unsafe.Slice((*int64)(register), r.end())[r.start:], r.first
		for i := range values {
			values[i] = next
			next += r.step
		}
	}
	x.written = true
}

func (t *thread) runsOf(r fused.Register) []run {
	if r == fused.None || !t.Code[r].Index {
		return nil
	}
	return t.indices[r].runs
}

func (t *thread) evaluateIndex(i, n int) {
	in, x := &t.Code[i], &t.indices[i]
	a, b, c := t.runsOf(in.Args[0]), t.runsOf(in.Args[1]), t.runsOf(in.Args[2])
	switch x.runs = x.runs[:0]; {
	case len(a) == 0 || len(b) != 1 || b[0].step != 0:
	case in.Op != op.MulAdd:
		x.runs = ontoAxis(x.runs, in.Op, a, b[0].first, n)
	case len(c) > 0:
		x.runs = mulAdd(x.runs, a, b[0].first, c, n)
	}
	t.registers[i], x.written = t.blocks[i], len(x.runs) == 0
	if x.written {
		t.evaluate(i, n)
	}
}

func mulAdd(out, a []run, b int64, c []run, n int) []run {
	for at, i, j := 0, 0, 0; at < n; {
		x, y := &a[i], &c[j]
		end := min(x.end(), y.end(), n)
		out = extended(out, run{span{at, end - at}, x.at(at)*b + y.at(at), x.step*b + y.step})
		at, i, j = end, x.after(i, end), y.after(j, end)
	}
	return out
}

// after is the number of the run that has a position, given that of r, which has the one before.
func (r *run) after(number, position int) int {
	if r.end() == position {
		return number + 1
	}
	return number
}

// ontoAxis applies an operation that is linear between the multiples of a length. It gives no runs if they would be too short.
func ontoAxis(out []run, o *op.Op, runs []run, length int64, n int) []run {
	quotient, periodic, nearest := o == op.Quotient, o == op.Remainder || o == op.Wrap, o == op.Nearest
	if !quotient && !periodic && !nearest && o != op.Reflect {
		return out
	}
	for _, r := range runs {
		laps, step := int64(0), r.step
		if (quotient || periodic) && max(step, -step) >= length && step%length == 0 { // whole laps do not move along the axis
			laps, step = step/length, 0
		}
		if length < shortestRun*max(step, -step) && r.length > shortestRun {
			return out[:0]
		}
		for at, end, lap, within := r.start, min(r.end(), n), int64(0), r.first; at < end; {
			lap, within = carry(lap, within, length)
			count := int64(end - at)
			switch last := within + step*(count-1); {
			case uint64(last) < uint64(length):
			case step == 1:
				count = length - within
			case step > 0:
				count = (length-1-within)/step + 1
			default:
				count = within/-step + 1
			}
			next := run{span{at, int(count)}, within, step}
			switch {
			case quotient:
				next.first, next.step = lap, laps
			case periodic || lap == 0:
			case nearest:
				next.first, next.step = min(max(lap*length, 0), length-1), 0
			default:
				next.first, next.step = min(max(r.at(at), -r.at(at)), 2*length-2-r.at(at)), -step
			}
			out, at, within = extended(out, next), next.end(), within+step*count
		}
	}
	return out
}

// carry moves whole laps out of a position, and seldom has to divide.
func carry(lap, within, length int64) (int64, int64) {
	switch {
	case uint64(within) < uint64(length):
		return lap, within
	case uint64(within-length) < uint64(length):
		return lap + 1, within - length
	case within < 0:
		return lap + (within+1)/length - 1, (within+1)%length + length - 1
	}
	return lap + within/length, within % length
}

// maskByRuns evaluates op.Masked without writing its positions out, if they are runs that are equal or do not meet.
func (t *thread) maskByRuns(in *fused.Instruction, out unsafe.Pointer, n int) bool {
	wanted, reached, size := t.runsOf(in.Args[1]), t.runsOf(in.Args[2]), in.Type.Size()
	if len(wanted) == 0 || len(reached) == 0 {
		return false
	}
	if values := t.registers[in.Args[0]]; values != out {
		copy(bytesAt(out, n*size), bytesAt(values, n*size))
	}
	for at, i, j := 0, 0, 0; at < n; {
		x, y := &wanted[i], &reached[j]
		end := min(x.end(), y.end(), n)
		gap, closing := x.at(at)-y.at(at), y.step-x.step
		switch {
		case gap == 0 && closing == 0:
		case closing != 0 && gap%closing == 0 && uint64(gap/closing) < uint64(end-at): // they cross
			return false
		default:
			clear(bytesAt(out, end*size)[at*size:])
		}
		at, i, j = end, x.after(i, end), y.after(j, end)
	}
	return true
}
