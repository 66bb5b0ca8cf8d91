package raw

import (
	"cmp"
	"io"
	"slices"

	"gokernel/internal/files/format"
)

// Strided describes an array whose bare elements lie at regular distances in a file.
type Strided struct {
	Element   Element
	Convert   Conversion
	BigEndian bool
	Strides   []int // in elements, for each axis; none is negative
}

// Strided gives d in the form that can read a part.
func (d Dense) Strided() Strided {
	strides, stride := make([]int, len(d.Shape)), 1
	for i := range d.Shape {
		axis := len(d.Shape) - 1 - i
		if d.ColumnMajor {
			axis = i
		}
		strides[axis] = stride
		stride *= d.Shape[axis]
	}
	return Strided{d.Element, d.Convert, d.BigEndian, strides}
}

const (
	// maxGap is the most unwanted bytes that are cheaper to read than to skip.
	maxGap = 4096
	// maxRead is the size of one read, which should stay in the cache until it is converted.
	maxRead = 1 << 18
)

// ReadPart fills dst with a part of the array, in row-major order. The array's first element is at
// offset 0 of r, which the caller has checked to hold them all. If no two elements share their
// bytes, as in a dense array, each read starts at or after the end of the one before.
func (s Strided) ReadPart(dst []byte, r io.ReaderAt, part []format.Span) error {
	if len(dst) == 0 {
		return nil
	}
	p := &partReader{Strided: s, file: r, dst: dst}
	start := p.plan(part)
	run := min(p.loops[len(p.loops)-1].count, ChunkElements)
	p.buffer = Aligned(min(p.loops[0].extent*s.Element.Size, maxRead))
	p.packed, p.converted = Aligned(run*s.Element.Size), Aligned(run*s.Convert.To.Size())
	return p.read(p.loops, start, 0)
}

// A loop is one axis of a part. Distances are in elements.
type loop struct {
	count    int
	from, to int  // the strides in the file and in the result
	extent   int  // of the file, from the first element of this loop and those inside it to the last
	close    bool // this loop and those inside it leave no gap that is worth skipping
}

type partReader struct {
	Strided
	file                      io.ReaderAt
	dst                       []byte
	loops                     []loop // in the file's order, outermost first
	buffer, packed, converted []byte
}

// plan sets the loops, and returns the position of the part's first element.
func (p *partReader) plan(part []format.Span) (start int) {
	var axes []loop
	to := 1
	for axis, span := range slices.Backward(part) {
		start += span.Start * p.Strides[axis]
		if span.Count > 1 {
			axes = append(axes, loop{count: span.Count, from: span.Step * p.Strides[axis], to: to})
		}
		to *= span.Count
	}
	slices.SortStableFunc(axes, func(a, b loop) int { return cmp.Compare(a.from, b.from) })

	inner := loop{count: 1, from: 1, to: 1, extent: 1, close: true}
	for _, l := range axes {
		l.extent = (l.count-1)*l.from + inner.extent
		l.close = inner.close && (l.from-inner.extent)*p.Element.Size <= maxGap
		switch {
		case inner.count == 1 && l.close: // it takes the place of the single element
		case l.from == inner.count*inner.from && l.to == inner.count*inner.to && inner.count > 1:
			l.count, l.from, l.to, l.close = l.count*inner.count, inner.from, inner.to, inner.close
		default:
			p.loops = append(p.loops, inner)
		}
		inner = l
	}
	p.loops = append(p.loops, inner)
	slices.Reverse(p.loops)
	return start
}

// read covers as many turns of the outermost loop with each read as the buffer holds.
func (p *partReader) read(loops []loop, from, to int) error {
	l, size := loops[0], p.Element.Size
	turn, room := l.extent-(l.count-1)*l.from, len(p.buffer)/size
	if !l.close || turn > room {
		for i := range l.count {
			if err := p.read(loops[1:], from+i*l.from, to+i*l.to); err != nil {
				return err
			}
		}
		return nil
	}
	together := (room-turn)/max(l.from, 1) + 1
	for i := 0; i < l.count; i += together {
		count := min(together, l.count-i)
		stored := p.buffer[:((count-1)*l.from+turn)*size]
		if n, err := p.file.ReadAt(stored, int64(from+i*l.from)*int64(size)); n < len(stored) {
			return format.DecodeError("the array's data", err)
		}
		if err := p.store(loops, count, stored, to+i*l.to); err != nil {
			return err
		}
	}
	return nil
}

// store converts count turns of the outermost loop, and puts them in the result.
func (p *partReader) store(loops []loop, count int, stored []byte, to int) error {
	l, size, resultSize := loops[0], p.Element.Size, p.Convert.To.Size()
	if len(loops) > 1 {
		for i := range count {
			if err := p.store(loops[1:], loops[1].count, stored[i*l.from*size:], to+i*l.to); err != nil {
				return err
			}
		}
		return nil
	}
	for i := 0; i < count; i += ChunkElements {
		n := min(ChunkElements, count-i)
		src, dst := stored[i*l.from*size:], p.dst[(to+i*l.to)*resultSize:]
		if l.from != 1 || p.BigEndian { // not in place, since elements may be read again
			CopyElements(p.packed, 1, src, l.from, n, size)
			src = p.packed
		}
		src = src[:n*size]
		if p.BigEndian {
			p.Element.SwapBytes(src)
		}
		converted := dst
		if l.to != 1 {
			converted = p.converted
		}
		if err := p.Convert.Apply(converted[:n*resultSize], src); err != nil {
			return err
		}
		if l.to != 1 {
			CopyElements(dst, l.to, converted, 1, n, resultSize)
		}
	}
	return nil
}

// CopyElements copies n elements of the given size. The steps are in elements.
func CopyElements(dst []byte, dstStep int, src []byte, srcStep, n, size int) {
	switch {
	case dstStep == 1 && srcStep == 1:
		copy(dst, src[:n*size])
	case size == 1:
		copyStrided(dst, dstStep, src, srcStep, n)
	case size == 2:
		copyStrided(View[uint16](dst), dstStep, View[uint16](src), srcStep, n)
	case size == 4:
		copyStrided(View[uint32](dst), dstStep, View[uint32](src), srcStep, n)
	case size == 8:
		copyStrided(View[uint64](dst), dstStep, View[uint64](src), srcStep, n)
	default:
		copyStrided(View[[2]uint64](dst), dstStep, View[[2]uint64](src), srcStep, n)
	}
}
