package cpu

import (
	"context"
	"iter"
	"runtime"
	"unsafe"

	"gokernel/internal/device"
	"gokernel/internal/device/parallel"
	"gokernel/internal/memory/alloc"
)

const (
	// sortPart is about how many elements a task of a sort has.
	sortPart = 1 << 14
	// longRow is the length above which all cores share each row. Up to it, each core takes whole rows.
	longRow = 8 * sortPart
	// maxSorters bounds the work area, which has a row's spare memory for each of those cores.
	maxSorters = 32
	// insertionsPerPass is the length of a row whose insertion sort takes as long as one pass of a radix sort.
	insertionsPerPass = 10
)

// Sort prepares a radix sort of each row, or an insertion sort if they are very short.
func (Backend) Sort(spec device.Sort) (device.Step, error) {
	switch spec.Type.Size() {
	case 1:
		return newSorter[uint8](spec).step(), nil
	case 2:
		return newSorter[uint16](spec).step(), nil
	case 4:
		return newSorter[uint32](spec).step(), nil
	}
	return newSorter[uint64](spec).step(), nil
}

type elementBits interface {
	uint8 | uint16 | uint32 | uint64
}

// An order is a device.Order in the elements' width.
type order[B elementBits] struct{ sign, invert, infinity B }

func (o order[B]) key(x B) B {
	if o.infinity == 0 {
		return x ^ o.sign ^ o.invert
	}
	magnitude, negative := x&^o.sign, -(x >> (8*unsafe.Sizeof(x) - 1))
	if magnitude > o.infinity {
		return ^o.invert
	}
	return (o.sign + (magnitude ^ negative) - negative) ^ o.invert // no branch, since signs are hard to predict
}

type sorter[B elementBits] struct {
	order[B]
	rows int
	row  device.Sort // of one of them
}

// A histogram has a number for each value of a byte.
type histogram [256]uint32

func newSorter[B elementBits](spec device.Sort) *sorter[B] {
	o := spec.Order()
	s := &sorter[B]{order: order[B]{B(o.Sign), B(o.Invert), B(o.Infinity)}, rows: spec.Rows, row: spec}
	s.row.Rows = 1
	return s
}

func (s *sorter[B]) step() device.Step {
	length, spare := s.row.Length, s.row.SpareBytes()
	resultType, _ := s.row.Result()
	rowOf := func(l *device.Launch, i int) (input, result alloc.Address) {
		return l.Buffers[0] + alloc.Address(i*length*s.row.Type.Size()), l.Buffers[1] + alloc.Address(i*length*resultType.Size())
	}
	if length > longRow {
		parts := divideUp(length, sortPart)
		return device.Step{WorkBytes: spare + int64(parts)*int64(unsafe.Sizeof(histogram{})), Run: func(ctx context.Context, l *device.Launch) error {
			for i := 0; i < s.rows && ctx.Err() == nil; i++ {
				input, result := rowOf(l, i)
				s.sortLong(ctx, input, result, l.Work, array[histogram](l.Work+alloc.Address(spare), parts))
			}
			return ctx.Err()
		}}
	}
	sortRow := s.sortShort
	if length <= insertionsPerPass*s.row.Passes() {
		sortRow, spare = s.insert, 0
	}
	rowsPerTask := divideUp(sortPart, max(length, 1))
	tasks := divideUp(s.rows, rowsPerTask)
	sorters := min(tasks, maxSorters)
	return device.Step{WorkBytes: int64(sorters) * spare, Run: func(ctx context.Context, l *device.Launch) error {
		parallel.Share(ctx, min(runtime.GOMAXPROCS(0), sorters), tasks, func(worker int, tasks iter.Seq[int]) {
			for task := range tasks {
				rows := span{0, s.rows}.part(task*rowsPerTask, rowsPerTask)
				for i := rows.start; i < rows.end(); i++ {
					input, result := rowOf(l, i)
					sortRow(input, result, l.Work+alloc.Address(int64(worker)*spare))
				}
			}
		})
		return ctx.Err()
	}}
}

func (s *sorter[B]) insert(input, result, _ alloc.Address) {
	var keys [8 * insertionsPerPass]B
	var positions [len(keys)]uint8
	elements := array[B](input, s.row.Length)
	for i, x := range elements {
		key, at := s.key(x), i
		for ; at > 0 && keys[at-1] > key; at-- {
			keys[at], positions[at] = keys[at-1], positions[at-1]
		}
		keys[at], positions[at] = key, uint8(i)
	}
	kept := len(elements) - s.row.Dropped
	wide, sorted := array[int64](result, kept), array[B](result, kept)
	for i, position := range positions[:kept] {
		if s.row.Positions {
			wide[i] = int64(position)
		} else {
			sorted[i] = elements[position]
		}
	}
}

func (s *sorter[B]) sortShort(input, result, spare alloc.Address) {
	whole := span{0, s.row.Length}
	var starts histogram
	for pass := range s.row.Passes() {
		from, to := s.row.Stage(pass, input, result, spare), s.row.Stage(pass+1, input, result, spare)
		s.count(from, whole, pass, &starts)
		starts.accumulate()
		s.move(from, to, whole, pass, &starts)
	}
}

// sortLong has a histogram for each part of the row. Once the context has ended no part is moved, so counts that are missing do no harm.
func (s *sorter[B]) sortLong(ctx context.Context, input, result, spare alloc.Address, starts []histogram) {
	eachPart := func(do func(span, *histogram)) {
		parallel.Share(ctx, runtime.GOMAXPROCS(0), len(starts), func(_ int, parts iter.Seq[int]) {
			for i := range parts {
				do(span{0, s.row.Length}.part(i*sortPart, sortPart), &starts[i])
			}
		})
	}
	for pass := 0; pass < s.row.Passes() && ctx.Err() == nil; pass++ {
		from, to := s.row.Stage(pass, input, result, spare), s.row.Stage(pass+1, input, result, spare)
		eachPart(func(part span, h *histogram) { s.count(from, part, pass, h) })
		accumulateParts(starts)
		eachPart(func(part span, h *histogram) { s.move(from, to, part, pass, h) })
	}
}

func (s *sorter[B]) count(from device.SortStage, part span, pass int, counts *histogram) {
	o, shift := s.order, uint(8*pass)&63
	*counts = histogram{}
	for _, x := range array[B](from.Elements, part.end())[part.start:] {
		counts[uint8(uint64(o.key(x))>>shift)]++
	}
}

// accumulateParts turns each part's count of a digit into where its first element with that digit goes.
func accumulateParts(parts []histogram) {
	var next histogram
	for i := range parts {
		for digit, count := range &parts[i] {
			parts[i][digit], next[digit] = next[digit], next[digit]+count
		}
	}
	next.accumulate()
	for i := range parts {
		for digit, start := range &next {
			parts[i][digit] += start
		}
	}
}

// accumulate replaces each count with the sum of those before it.
func (h *histogram) accumulate() {
	var total uint32
	for digit, count := range h {
		h[digit], total = total, total+count
	}
}

func (s *sorter[B]) move(from, to device.SortStage, part span, pass int, next *histogram) {
	o, shift, length := s.order, uint(8*pass)&63, s.row.Length
	elements := array[B](from.Elements, part.end())[part.start:]
	take := func(x B) uint32 {
		digit := uint8(uint64(o.key(x)) >> shift)
		next[digit]++
		return next[digit] - 1
	}
	if to.Positions == 0 {
		moved := array[B](to.Elements, length)
		for _, x := range elements {
			moved[take(x)] = x
		}
		return
	}
	position := func(i int) uint32 {
		if from.Positions == 0 {
			return uint32(part.start + i)
		}
		return *(*uint32)(unsafe.Add(pointer(from.Positions), 4*(part.start+i)))
	}
	if to.Elements == 0 {
		positions := array[int64](to.Positions, length-s.row.Dropped)
		for i, x := range elements {
			if at := int(take(x)); at < len(positions) {
				positions[at] = int64(position(i))
			}
		}
		return
	}
	moved, positions := array[B](to.Elements, length), array[uint32](to.Positions, length)
	for i, x := range elements {
		at := take(x)
		moved[at], positions[at] = x, position(i)
	}
}
