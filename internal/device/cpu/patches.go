package cpu

import (
	"iter"

	"gokernel/internal/device"
)

// A span is consecutive rows or columns.
type span struct{ start, length int }

func (s span) part(offset, most int) span { return span{s.start + offset, min(most, s.length-offset)} }

func (s span) parts(most int) iter.Seq[span] {
	return func(yield func(span) bool) {
		for offset := 0; offset < s.length && yield(s.part(offset, most)); offset += most {
		}
	}
}

func divideUp(n, d int) int { return (n + d - 1) / d }

// patches relates the matrix of a convolution's patches to its input.
type patches[T float32 | float64] struct {
	device.Convolution
	result device.Extent
}

// gather fills a block of the matrix.
func (p *patches[T]) gather(block, input []T, rows, columns span) {
	clear(block[:rows.length*columns.length])
	stride := p.Stride[2]
	p.eachRun(block, rows, columns, func(run []T, at int) {
		if stride == 1 {
			copy(run, input[at:])
			return
		}
		for i := range run {
			run[i] = input[at+i*stride]
		}
	})
}

// scatter is gather's adjoint: it adds a block to the input.
func (p *patches[T]) scatter(input, block []T, rows, columns span) {
	stride := p.Stride[2]
	p.eachRun(block, rows, columns, func(run []T, at int) {
		for i, x := range run {
			input[at+i*stride] += x
		}
	})
}

// eachRun visits the pieces of a block that lie along one line of the input, starting at an offset. It leaves out the padding.
func (p *patches[T]) eachRun(block []T, rows, columns span, visit func(run []T, at int)) {
	width := p.result[2]
	for i := range rows.length {
		channel, shift := p.tap(rows.start + i)
		first := divideUp(max(-shift[2], 0), p.Stride[2])
		end := min(divideUp(max(p.Size[2]-shift[2], 0), p.Stride[2]), width)
		for line := columns.start / width; line*width < columns.start+columns.length; line++ {
			z, y := line/p.result[1]*p.Stride[0]+shift[0], line%p.result[1]*p.Stride[1]+shift[1]
			offset := line*width - columns.start
			from, to := max(first, -offset), min(end, columns.length-offset)
			if from < to && 0 <= z && z < p.Size[0] && 0 <= y && y < p.Size[1] {
				run := block[i*columns.length+offset+from:][:to-from]
				visit(run, ((channel*p.Size[0]+z)*p.Size[1]+y)*p.Size[2]+from*p.Stride[2]+shift[2])
			}
		}
	}
}

// tap gives a row's channel, and where in the input it reads for the output's first position.
func (p *patches[T]) tap(row int) (channel int, shift device.Extent) {
	for axis := 2; axis >= 0; axis-- {
		shift[axis] = row%p.Kernel[axis]*p.Dilation[axis] - p.Padding[axis]
		row /= p.Kernel[axis]
	}
	return row, shift
}
