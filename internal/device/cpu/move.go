package cpu

import (
	"unsafe"

	"gokernel/internal/device/op"
	"gokernel/internal/device/vector"
	"gokernel/internal/dtype"
)

// A mover copies elements of one size between a block and an array.
type mover interface {
	fill(block, element unsafe.Pointer, n int)
	read(block, array unsafe.Pointer, runs []run)
	// write puts n elements a step apart.
	write(array, block unsafe.Pointer, step, n int)
	writeRows(array, block unsafe.Pointer, stride, rows, columns int)
	gather(block, array unsafe.Pointer, offsets []int64)
	transpose(block, array unsafe.Pointer, rows, columns int)
}

var movers = [...]mover{1: elements[uint8]{}, 2: elements[uint16]{}, 4: elements[uint32]{}, 8: elements[uint64]{}, 16: elements[complex128]{}}

func moverOf(d dtype.DType) mover { return movers[d.Size()] }

type elements[T any] struct{}

func (elements[T]) fill(block, element unsafe.Pointer, n int) {
	vector.Fill(unsafe.Slice((*T)(block), n), *(*T)(element))
}

func (elements[T]) read(block, array unsafe.Pointer, runs []run) {
	for len(runs) > 0 {
		r, count := runs[0], sideBySide(runs)
		runs = runs[count:]
		to, from := unsafe.Slice((*T)(block), r.end())[r.start:], (*T)(unsafe.Add(array, int(r.first)*sizeOf[T]()))
		switch {
		case count > 1:
			vector.Transpose(&to[0], r.length, from, int(r.step), r.length, count)
		case r.length == 1:
			to[0] = *from
		case r.step == 0:
			vector.Fill(to, *from)
		case r.step == 1:
			vector.CopyRows(&to[0], 0, from, 0, 1, r.length) // Go's copy is slow on some processors when the two are aligned differently
		default:
			vector.Strided(to, from, int(r.step))
		}
	}
}

// sideBySide counts the first runs that are neighbouring columns of one matrix in memory.
func sideBySide(runs []run) int {
	r, count := &runs[0], 1
	for max(r.step, -r.step) > 1 && count < len(runs) {
		if next := &runs[count]; next.length != r.length || next.step != r.step || next.first != r.first+int64(count) {
			break
		}
		count++
	}
	return count
}

func (elements[T]) writeRows(array, block unsafe.Pointer, stride, rows, columns int) {
	vector.CopyRows((*T)(array), stride, (*T)(block), columns, rows, columns)
}

func (elements[T]) write(array, block unsafe.Pointer, step, n int) {
	for i, x := range unsafe.Slice((*T)(block), n) {
		*(*T)(unsafe.Add(array, i*step*int(unsafe.Sizeof(x)))) = x
	}
}

func (elements[T]) gather(block, array unsafe.Pointer, offsets []int64) {
	to := unsafe.Slice((*T)(block), len(offsets))
	for i, offset := range offsets {
		to[i] = *(*T)(unsafe.Add(array, offset*int64(unsafe.Sizeof(to[0]))))
	}
}

func (elements[T]) transpose(block, array unsafe.Pointer, rows, columns int) {
	vector.Transpose((*T)(block), rows, (*T)(array), columns, rows, columns)
}

func convert(n int, dst unsafe.Pointer, to dtype.DType, src unsafe.Pointer, from dtype.DType) {
	if from == to {
		copy(bytesAt(dst, n*to.Size()), bytesAt(src, n*to.Size()))
		return
	}
	op.Converter(from, to)(n, dst, src, nil, nil)
}

func bytesAt(p unsafe.Pointer, n int) []byte { return unsafe.Slice((*byte)(p), n) }
