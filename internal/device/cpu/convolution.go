package cpu

import (
	"context"
	"iter"
	"runtime"

	"gokernel/internal/device"
	"gokernel/internal/device/parallel"
	"gokernel/internal/device/vector"
	"gokernel/internal/dtype"
)

// A convolution is a product of the filter with the matrix of the input's patches, which has a row
// for each channel and tap, and a column for each position of the output. That matrix is never whole:
// each thread has a block of it, which stays in its cache. No sum's order depends on the number of threads.
const (
	blockRows    = 64
	blockColumns = 512
)

// Convolve prepares a convolution. A smaller work area means fewer threads.
func (Backend) Convolve(spec device.Convolution) (device.Step, error) {
	if spec.Type == dtype.Float32 {
		return convolve[float32](spec), nil
	}
	return convolve[float64](spec), nil
}

// A convolver has the lengths of one group's matrices.
type convolver[T vector.Float] struct {
	patches[T]
	filters, rows int
	columns       int
	// What a task takes of the rows or of the columns.
	share int

	// Of one thread of one launch.
	multiplier[T, T]
	input, filter, output []T
}

func convolve[T vector.Float](spec device.Convolution) device.Step {
	c := convolver[T]{
		patches: patches[T]{spec, spec.OutputSize()},
		filters: spec.Out / spec.Groups, rows: spec.In / spec.Groups * spec.Kernel.Volume(), columns: spec.OutputSize().Volume(),
	}
	task, matrices, shared := c.divide()
	parts := divideUp(shared, c.share)
	tasks := matrices * parts
	block := min(c.rows, blockRows) * min(c.columns, blockColumns)
	blockBytes := int64(block * spec.Type.Size())
	threads := max(min(runtime.GOMAXPROCS(0), tasks, int(spec.MaxWork/blockBytes)), 1)
	return device.Step{WorkBytes: int64(threads) * blockBytes, Run: func(ctx context.Context, l *device.Launch) error {
		input, filter, output := spec.Arrange(l.Buffers)
		parallel.Share(ctx, threads, tasks, func(thread int, tasks iter.Seq[int]) {
			c := c
			c.multiplier = newMultiplier[T, T](ctx)
			defer c.release()
			c.input = array[T](input, spec.Elements(device.ConvInput))
			c.filter = array[T](filter, spec.Elements(device.ConvFilter))
			c.output = array[T](output, spec.Elements(device.ConvOutput))
			scratch := array[T](l.Work, threads*block)[thread*block:]
			for i := range tasks {
				task(&c, i/parts, span{0, shared}.part(i%parts*c.share, c.share), scratch)
			}
		})
		return ctx.Err()
	}}
}

// divide cuts the work into tasks that write to different places: a part of the rows or columns of one of several matrices.
func (c *convolver[T]) divide() (task func(c *convolver[T], number int, part span, block []T), matrices, shared int) {
	const enoughTasks = 16
	switch taps := c.Kernel.Volume(); c.Unknown {
	case device.ConvInput:
		c.share = max(blockRows/taps, 1) * taps
		return (*convolver[T]).computeInput, c.Batch * c.Groups, c.rows
	case device.ConvFilter:
		c.share = min(roundUp(divideUp(c.rows*c.Groups, enoughTasks), vector.TileBytes/sizeOf[T]()), blockRows)
		return (*convolver[T]).computeFilter, c.Groups, c.rows
	}
	c.share = blockColumns
	return (*convolver[T]).computeOutput, c.Batch * c.Groups, c.columns
}

// of gives the matrices of one group of one sample, numbered through the batch.
func (c *convolver[T]) of(number int) (input []T, filter, output matrix[T]) {
	return c.input[number*c.In/c.Groups*c.Size.Volume():],
		dense(c.filter[number%c.Groups*c.filters*c.rows:], c.filters, c.rows, false),
		dense(c.output[number*c.filters*c.columns:], c.filters, c.columns, false)
}

func (c *convolver[T]) computeOutput(number int, columns span, block []T) {
	input, filter, output := c.of(number)
	for rows := range (span{0, c.rows}).parts(blockRows) {
		c.gather(block, input, rows, columns)
		c.multiply(output.from(0, columns.start), filter.from(0, rows.start), dense(block, rows.length, columns.length, false),
			c.filters, rows.length, columns.length, rows.start > 0)
	}
}

// computeInput takes the rows of whole channels.
func (c *convolver[T]) computeInput(number int, share span, block []T) {
	input, filter, output := c.of(number)
	taps, plane := c.Kernel.Volume(), c.Size.Volume()
	clear(input[share.start/taps*plane:][:share.length/taps*plane])
	for columns := range (span{0, c.columns}).parts(blockColumns) {
		if c.ctx.Err() != nil {
			return
		}
		for rows := range share.parts(blockRows) {
			c.multiply(dense(block, rows.length, columns.length, false), filter.transpose().from(rows.start, 0), output.from(0, columns.start),
				rows.length, c.filters, columns.length, false)
			c.scatter(input, block, rows, columns)
		}
	}
}

func (c *convolver[T]) computeFilter(group int, rows span, block []T) {
	for sample := range c.Batch {
		input, filter, output := c.of(sample*c.Groups + group)
		for columns := range (span{0, c.columns}).parts(blockColumns) {
			if c.ctx.Err() != nil {
				return
			}
			c.gather(block, input, rows, columns)
			c.multiply(filter.from(0, rows.start), output.from(0, columns.start), dense(block, columns.length, rows.length, true),
				c.filters, columns.length, rows.length, sample+columns.start > 0)
		}
	}
}
