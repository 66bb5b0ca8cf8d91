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

// add extends the last run if it can, so that whole rows that follow each other in memory are read as one.
func (x *index) add(over span, first, step int64) {
	if last := len(x.runs) - 1; last >= 0 && x.runs[last].step == step && x.runs[last].at(over.start) == first {
		x.runs[last].length += over.length
		return
	}
	x.runs = append(x.runs, run{over, first, step})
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
	x.runs, x.written, t.registers[i] = x.runs[:0], false, t.block(i)
	a, b, c := t.runsOf(in.Args[0]), t.runsOf(in.Args[1]), t.runsOf(in.Args[2])
	if len(a) > 0 && len(b) == 1 && b[0].step == 0 {
		if in.Op == op.MulAdd && len(c) > 0 {
			x.mulAdd(a, b[0].first, c, n)
			return
		}
		if x.ontoAxis(in.Op, a, b[0].first, n) {
			return
		}
	}
	t.evaluate(i, n)
	x.runs, x.written = x.runs[:0], true
}

func (x *index) mulAdd(a []run, b int64, c []run, n int) {
	for at := 0; at < n; {
		end := min(a[0].end(), c[0].end(), n)
		x.add(span{at, end - at}, a[0].at(at)*b+c[0].at(at), a[0].step*b+c[0].step)
		a, c, at = after(a, end), after(c, end), end
	}
}

// after drops the first run if it ends at a position.
func after(runs []run, position int) []run {
	if runs[0].end() == position {
		return runs[1:]
	}
	return runs
}

// ontoAxis applies an operation that is linear between the multiples of a length. It reports false if the runs get too short.
func (x *index) ontoAxis(o *op.Op, runs []run, length int64, n int) bool {
	for _, r := range runs {
		// A step of whole laps does not move along the axis.
		whole := r.step != 0 && (o == op.Quotient || o == op.Remainder) && max(r.step, -r.step) >= length && r.step%length == 0
		if !whole && length < shortestRun*max(r.step, -r.step) && r.length > shortestRun {
			return false
		}
		for at, end := r.start, min(r.end(), n); at < end; {
			a := r.at(at)
			lap, within := divide(a, length)
			count, laps, step := int64(end-at), int64(0), r.step
			switch last := within + step*(count-1); {
			case whole:
				laps, step = step/length, 0
			case last >= length && step == 1:
				count = length - within
			case last >= length:
				count = (length-1-within)/step + 1
			case last < 0:
				count = within/-step + 1
			}
			switch over := (span{at, int(count)}); {
			case o == op.Quotient:
				x.add(over, lap, laps)
			case o == op.Remainder, o == op.Wrap, lap == 0 && (o == op.Nearest || o == op.Reflect):
				x.add(over, within, step)
			case o == op.Nearest:
				x.add(over, min(max(a, 0), length-1), 0)
			case o == op.Reflect:
				x.add(over, min(max(a, -a), 2*length-2-a), -step)
			default:
				return false
			}
			at += int(count)
		}
	}
	return true
}

// divide rounds down.
func divide(a, length int64) (lap, within int64) {
	if uint64(a) < uint64(length) {
		return 0, a
	}
	lap, within = a/length, a%length
	if within < 0 {
		return lap - 1, within + length
	}
	return lap, within
}

// maskByRuns evaluates op.Masked without writing its positions out, if they are runs.
func (t *thread) maskByRuns(in *fused.Instruction, out unsafe.Pointer, n int) bool {
	wanted, reached, size := t.runsOf(in.Args[1]), t.runsOf(in.Args[2]), in.Type.Size()
	if len(wanted) == 0 || len(reached) == 0 {
		return false
	}
	if values := t.registers[in.Args[0]]; values != out {
		copy(bytesAt(out, n*size), bytesAt(values, n*size))
	}
	for at := 0; at < n; {
		end := min(wanted[0].end(), reached[0].end(), n)
		gap, closing := wanted[0].at(at)-reached[0].at(at), reached[0].step-wanted[0].step
		switch values := bytesAt(out, end*size)[at*size:]; {
		case gap == 0 && closing == 0:
		case closing != 0 && gap%closing == 0 && uint64(gap/closing) < uint64(end-at): // they cross
			clear(values[:int(gap/closing)*size])
			clear(values[int(gap/closing+1)*size:])
		default:
			clear(values)
		}
		wanted, reached, at = after(wanted, end), after(reached, end), end
	}
	return true
}
