package cpu

import (
	"unsafe"

	"gokernel/internal/device/op"
	"gokernel/internal/device/vector"
	"gokernel/internal/dtype"
)

// A mover copies elements of one size between a block and an array.
type mover interface {
	// read and write take n elements that are a step apart in the array.
	read(block, array unsafe.Pointer, step, n int)
	write(array, block unsafe.Pointer, step, n int)
	gather(block, array unsafe.Pointer, offsets []int64)
}

var movers = [...]mover{1: elements[uint8]{}, 2: elements[uint16]{}, 4: elements[uint32]{}, 8: elements[uint64]{}, 16: elements[complex128]{}}

func moverOf(d dtype.DType) mover { return movers[d.Size()] }

type elements[T any] struct{}

func (elements[T]) read(block, array unsafe.Pointer, step, n int) {
	switch to := unsafe.Slice((*T)(block), n); step {
	case 0:
		vector.Fill(to, *(*T)(array))
	case 1:
		copy(to, unsafe.Slice((*T)(array), n))
	default:
		vector.Strided(to, (*T)(array), step)
	}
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

func convert(n int, dst unsafe.Pointer, to dtype.DType, src unsafe.Pointer, from dtype.DType) {
	if from == to {
		copy(bytesAt(dst, n*to.Size()), bytesAt(src, n*to.Size()))
		return
	}
	op.Converter(from, to)(n, dst, src, nil, nil)
}

func bytesAt(p unsafe.Pointer, n int) []byte { return unsafe.Slice((*byte)(p), n) }
