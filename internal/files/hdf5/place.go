package hdf5

import (
	"slices"

	"gokernel/internal/files/format"
	"gokernel/internal/files/raw"
)

// A placer converts the blocks of a part, and copies them to where they belong in the result.
type placer struct {
	Array
	part      []format.Span
	dst       []byte
	size      int   // of one of dst's elements
	strides   []int // of dst, in elements, for each of the dataset's axes
	converted []byte
}

func newPlacer(a Array, part []format.Span, dst []byte) *placer {
	shape := make([]int, len(part))
	for axis, span := range part {
		shape[axis] = span.Count
	}
	strides := raw.Dense{Shape: shape, ColumnMajor: a.Transposed}.Strided().Strides
	return &placer{Array: a, part: part, dst: dst, size: len(dst) / elementsIn(part), strides: strides}
}

// A loop is one axis of a block, with its strides in the block and in the result.
type loop struct{ count, from, to int }

// block may change src.
func (p *placer) block(block []format.Span, src []byte) error {
	src, err := p.convert(src, elementsIn(block)*p.size)
	if err != nil {
		return err
	}
	var loops []loop // innermost first
	start, from := 0, 1
	for axis, span := range slices.Backward(block) {
		start += (span.Start - p.part[axis].Start) / span.Step * p.strides[axis]
		switch last := len(loops) - 1; {
		case span.Count == 1:
		case last >= 0 && loops[last].count*loops[last].to == p.strides[axis]:
			loops[last].count *= span.Count
		default:
			loops = append(loops, loop{span.Count, from, p.strides[axis]})
		}
		from *= span.Count
	}
	if len(loops) == 0 {
		loops = []loop{{1, 1, 1}}
	}
	if last := len(loops) - 1; p.Transposed && last > 0 { // the result's rows come next to the block's
		loops = slices.Insert(loops[:last], 1, loops[last])
	}
	p.copy(p.dst[start*p.size:], src, loops)
	return nil
}

func (p *placer) convert(src []byte, size int) ([]byte, error) {
	if form := p.object.Type; form.BigEndian {
		form.Element.SwapBytes(src)
	}
	if size == len(src) {
		return src, p.Convert.Apply(src, src)
	}
	if size > len(p.converted) {
		if err := format.CheckMemory(int64(size)); err != nil {
			return nil, err
		}
		p.converted = raw.Aligned(size)
	}
	return p.converted, p.Convert.Apply(p.converted[:size], src)
}

func (p *placer) copy(dst, src []byte, loops []loop) {
	l := loops[len(loops)-1]
	if len(loops) == 1 {
		raw.CopyElements(dst, l.to, src, l.from, l.count, p.size)
		return
	}
	if len(loops) == 2 && p.Transposed {
		transposers[p.size](dst, src, loops[0], l)
		return
	}
	for i := range l.count {
		p.copy(dst[i*l.to*p.size:], src[i*l.from*p.size:], loops[:len(loops)-1])
	}
}

var transposers = map[int]func(dst, src []byte, read, written loop){
	1: transpose[uint8], 2: transpose[uint16], 4: transpose[uint32], 8: transpose[uint64], 16: transpose[[2]uint64],
}

// transpose copies a plane that is read along one loop and written along another, in tiles that stay in the cache.
func transpose[T any](dst, src []byte, read, written loop) {
	const tile = 16
	to, from := raw.View[T](dst), raw.View[T](src)
	for r := 0; r < read.count; r += tile {
		for w := 0; w < written.count; w += tile {
			for i := r; i < min(r+tile, read.count); i++ {
				t, f := i*read.to+w*written.to, i*read.from+w*written.from
				for range min(tile, written.count-w) {
					to[t] = from[f]
					t, f = t+written.to, f+written.from
				}
			}
		}
	}
}
