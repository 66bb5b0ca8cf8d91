package cpu

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"

	"gokernel/internal/device"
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
	var impl gonum.Implementation
	if spec.Type == dtype.Float32 {
		return convolve(spec, impl.Sgemm), nil
	}
	return convolve(spec, impl.Dgemm), nil
}

// A convolver has the lengths of one group's matrices.
type convolver[T float32 | float64] struct {
	patches[T]
	product       gemm[T]
	filters, rows int
	columns       int
	// What a task takes of the rows or of the columns.
	share int

	// Of one launch.
	ctx                   context.Context
	input, filter, output []T
}

func convolve[T float32 | float64](spec device.Convolution, product gemm[T]) device.Step {
	c := convolver[T]{
		patches: patches[T]{spec, spec.OutputSize()}, product: product,
		filters: spec.Out / spec.Groups, rows: spec.In / spec.Groups * spec.Kernel.Volume(), columns: spec.OutputSize().Volume(),
	}
	task, matrices, shared := c.divide()
	parts := divideUp(shared, c.share)
	tasks := matrices * parts
	block := min(c.rows, blockRows) * min(c.columns, blockColumns)
	blockBytes := int64(block * spec.Type.Size())
	threads := max(min(runtime.GOMAXPROCS(0), tasks, int(spec.MaxWork/blockBytes)), 1)
	return device.Step{WorkBytes: int64(threads) * blockBytes, Run: func(ctx context.Context, l *device.Launch) error {
		c := c // so that launches do not share their arrays
		c.ctx = ctx
		input, filter, output := spec.Arrange(l.Buffers)
		c.input = array[T](input, spec.Elements(device.ConvInput))
		c.filter = array[T](filter, spec.Elements(device.ConvFilter))
		c.output = array[T](output, spec.Elements(device.ConvOutput))
		var next atomic.Int64
		var running sync.WaitGroup
		for thread := range threads {
			running.Go(func() {
				scratch := array[T](l.Work, threads*block)[thread*block:]
				for i := int(next.Add(1)) - 1; i < tasks && ctx.Err() == nil; i = int(next.Add(1)) - 1 {
					task(&c, i/parts, span{0, shared}.part(i%parts*c.share, c.share), scratch)
				}
			})
		}
		running.Wait()
		return ctx.Err()
	}}
}

// divide cuts the work into tasks that write to different places: a part of the rows or columns of one of several matrices.
func (c *convolver[T]) divide() (task func(c *convolver[T], matrix int, part span, block []T), matrices, shared int) {
	const enoughTasks = 16
	switch taps := c.Kernel.Volume(); c.Unknown {
	case device.ConvInput:
		c.share = max(blockRows/taps, 1) * taps
		return (*convolver[T]).computeInput, c.Batch * c.Groups, c.rows
	case device.ConvFilter:
		c.share = min(divideUp(c.rows*c.Groups, enoughTasks), blockRows)
		return (*convolver[T]).computeFilter, c.Groups, c.rows
	}
	c.share = blockColumns
	return (*convolver[T]).computeOutput, c.Batch * c.Groups, c.columns
}

// of gives the matrices of one group of one sample, numbered through the batch.
func (c *convolver[T]) of(matrix int) (input, filter, output []T) {
	return c.input[matrix*c.In/c.Groups*c.Size.Volume():], c.filter[matrix%c.Groups*c.filters*c.rows:], c.output[matrix*c.filters*c.columns:]
}

func (c *convolver[T]) computeOutput(matrix int, columns span, block []T) {
	input, filter, output := c.of(matrix)
	for rows := range (span{0, c.rows}).parts(blockRows) {
		c.gather(block, input, rows, columns)
		c.product(blas.NoTrans, blas.NoTrans, c.filters, columns.length, rows.length, 1, filter[rows.start:], c.rows,
			block, columns.length, T(min(rows.start, 1)), output[columns.start:], c.columns)
	}
}

// computeInput takes the rows of whole channels.
func (c *convolver[T]) computeInput(matrix int, share span, block []T) {
	input, filter, output := c.of(matrix)
	taps, plane := c.Kernel.Volume(), c.Size.Volume()
	clear(input[share.start/taps*plane:][:share.length/taps*plane])
	for columns := range (span{0, c.columns}).parts(blockColumns) {
		if c.ctx.Err() != nil {
			return
		}
		for rows := range share.parts(blockRows) {
			c.product(blas.Trans, blas.NoTrans, rows.length, columns.length, c.filters, 1, filter[rows.start:], c.rows,
				output[columns.start:], c.columns, 0, block, columns.length)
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
			c.product(blas.NoTrans, blas.Trans, c.filters, rows.length, columns.length, 1, output[columns.start:], c.columns,
				block, columns.length, T(min(sample+columns.start, 1)), filter[rows.start:], c.rows)
		}
	}
}
