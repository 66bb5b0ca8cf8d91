package cpu

import (
	"unsafe"

	"gokernel/internal/device"
	"gokernel/internal/device/op"
	"gokernel/internal/device/vector"
)

// patches relates the matrix of a convolution's patches to its input.
type patches[T vector.Float] struct {
	device.Convolution
	result device.Extent
}

// A piece is some runs of a block that lie along successive lines of the input.
type piece struct {
	lines, length    int
	inBlock, inInput int // where the first starts
}

// strides gives the distances between a piece's lines in a block and in the input, and between the input's elements.
func (p *patches[T]) strides() (block, input, step int) {
	return p.result[2], p.Stride[1] * p.Size[2], p.Stride[2]
}

// gather fills a block of the matrix.
func (p *patches[T]) gather(block, input []T, rows, columns span) {
	if p.Padding != (device.Extent{}) {
		clear(block[:rows.length*columns.length])
	}
	blockStride, inputStride, step := p.strides()
	p.eachPiece(rows, columns, func(s piece) {
		if step == 1 {
			vector.CopyRows(&block[s.inBlock], blockStride, &input[s.inInput], inputStride, s.lines, s.length)
			return
		}
		for line := range s.lines {
			vector.Strided(block[s.inBlock+line*blockStride:][:s.length], &input[s.inInput+line*inputStride], step)
		}
	})
}

// scatter is gather's adjoint: it adds a block to the input.
func (p *patches[T]) scatter(input, block []T, rows, columns span) {
	blockStride, inputStride, step := p.strides()
	add := op.Add.CPU[p.Type]
	p.eachPiece(rows, columns, func(s piece) {
		for line := range s.lines {
			run, sums := block[s.inBlock+line*blockStride:][:s.length], input[s.inInput+line*inputStride:]
			if step == 1 {
				add(len(run), unsafe.Pointer(&sums[0]), unsafe.Pointer(&sums[0]), unsafe.Pointer(&run[0]), nil)
				continue
			}
			for i, x := range run {
				sums[i*step] += x
			}
		}
	})
}

// eachPiece visits all of a block but the padding.
func (p *patches[T]) eachPiece(rows, columns span, visit func(piece)) {
	height, width := p.result[1], p.result[2]
	for i := range rows.length {
		channel, shift := p.tap(rows.start + i)
		top, bottom := p.inside(1, shift)
		left, right := p.inside(2, shift)
		for at := columns.start; at < columns.end(); {
			// The next rectangle of the output is part of a line, or some whole lines of one plane.
			x, y, z := at%width, at/width%height, at/width/height*p.Stride[0]+shift[0]
			length, lines := min(width-x, columns.end()-at), 1
			if length == width {
				lines = min(height-y, (columns.end()-at)/width)
			}
			x0, x1, y0, y1 := max(x, left), min(x+length, right), max(y, top), min(y+lines, bottom)
			if x0 < x1 && y0 < y1 && 0 <= z && z < p.Size[0] {
				visit(piece{
					lines: y1 - y0, length: x1 - x0,
					inBlock: i*columns.length + at - columns.start + (y0-y)*width + x0 - x,
					inInput: ((channel*p.Size[0]+z)*p.Size[1]+y0*p.Stride[1]+shift[1])*p.Size[2] + x0*p.Stride[2] + shift[2],
				})
			}
			at += lines * length
		}
	}
}

// inside gives the output's positions along an axis for which a tap reads the input, and not the padding.
func (p *patches[T]) inside(axis int, shift device.Extent) (first, end int) {
	return divideUp(max(-shift[axis], 0), p.Stride[axis]), divideUp(max(p.Size[axis]-shift[axis], 0), p.Stride[axis])
}

// tap gives a row's channel, and where in the input it reads for the output's first position.
func (p *patches[T]) tap(row int) (channel int, shift device.Extent) {
	for axis := 2; axis >= 0; axis-- {
		shift[axis] = row%p.Kernel[axis]*p.Dilation[axis] - p.Padding[axis]
		row /= p.Kernel[axis]
	}
	return row, shift
}
