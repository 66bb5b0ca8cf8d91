package fused

import (
	"unsafe"

	"gokernel/internal/device/op"
)

// TransposedWidth is for a kernel whose neighbouring positions read an input at least gap bytes apart. Taken as a matrix
// with rows of the returned length, its columns lie along that input's memory, so it is best run in tiles.
// The result is at least narrowest, or 0 if no input is read so. It affects only the speed.
func (k *Kernel) TransposedWidth(gap, narrowest int) int {
	total := k.Rows * k.Columns
	if k.Writes(Reduced) || k.Writes(Scattered) || total < 2*narrowest {
		return 0
	}
	middle := total / 2
	here, before, after := k.indicesAt(middle), k.indicesAt(middle-1), k.indicesAt(middle+1)
	// The nearer of two neighbours, since one of them may be beyond the end of an axis.
	distance := func(offset Register, before, after []int64) int {
		back, on := here[offset]-before[offset], after[offset]-here[offset]
		return int(min(max(back, -back), max(on, -on)))
	}
	for _, load := range k.Code {
		if load.Kind != Load || distance(load.Args[0], before, after)*load.Type.Size() < gap {
			continue
		}
		for _, in := range k.Code {
			if in.Op != op.Quotient || !in.Index {
				continue
			}
			width := int(here[in.Args[1]])
			if narrowest <= width && width < middle && total%width == 0 && distance(load.Args[0], k.indicesAt(middle-width), k.indicesAt(middle+width)) == 1 {
				return width
			}
		}
	}
	return 0
}

// indicesAt evaluates the index registers for one position.
func (k *Kernel) indicesAt(position int) []int64 {
	values := make([]int64, len(k.Code))
	at := func(r Register) unsafe.Pointer { return unsafe.Pointer(&values[max(r, 0)]) }
	for i, in := range k.Code {
		switch {
		case in.Kind == Position:
			values[i] = int64(position)
		case in.Index && in.Kind == Apply:
			in.Op.CPU[in.Type](1, unsafe.Pointer(&values[i]), at(in.Args[0]), at(in.Args[1]), at(in.Args[2]))
		default:
			value, _ := k.IndexValue(Register(i))
			values[i] = value
		}
	}
	return values
}
