package cpu

import (
	"runtime"
	"sync"
	"sync/atomic"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"

	"gokernel/internal/device"
	"gokernel/internal/dtype"
	"gokernel/internal/memory/alloc"
)

// A convolution is a product of the filter with the matrix of the input's patches, which has a row
// for each channel and tap, and a column for each position of the output. That matrix is never whole:
// each thread has a block of it, which stays in its cache. No sum's order depends on the number of threads.
const (
	blockRows    = 64
	blockColumns = 512
)

// Convolve prepares a convolution. A smaller work area means fewer threads.
func (Backend) Convolve(spec device.Convolution, maxWork int64) (device.Step, error) {
	var impl gonum.Implementation
	if spec.Type == dtype.Float32 {
		return convolve(spec, maxWork, impl.Sgemm), nil
	}
	return convolve(spec, maxWork, impl.Dgemm), nil
}

// A convolver has the lengths of one group's matrices.
type convolver[T float32 | float64] struct {
	patches[T]
	product       gemm[T]
	filters, rows int
	columns       int
	// What a task takes of the rows or of the columns.
	share int

	input, filter, output []T
}

func convolve[T float32 | float64](spec device.Convolution, maxWork int64, product gemm[T]) device.Step {
	c := convolver[T]{
		patches: patches[T]{spec, spec.Result()}, product: product,
		filters: spec.Out / spec.Groups, rows: spec.In / spec.Groups * spec.Kernel.Volume(), columns: spec.Result().Volume(),
	}
	task, matrices, shared := c.divide()
	parts := divideUp(shared, c.share)
	tasks := matrices * parts
	block := min(c.rows, blockRows) * min(c.columns, blockColumns)
	blockBytes := int64(block * spec.Type.Size())
	threads := max(min(runtime.GOMAXPROCS(0), tasks, int(maxWork/blockBytes)), 1)
	return device.Step{WorkBytes: int64(threads) * blockBytes, Run: func(buffers []alloc.Address, work alloc.Address) error {
		input, filter, output := spec.Arrange(buffers)
		c.input = array[T](input, spec.Elements(device.ConvInput))
		c.filter = array[T](filter, spec.Elements(device.ConvFilter))
		c.output = array[T](output, spec.Elements(device.ConvOutput))
		var next atomic.Int64
		var running sync.WaitGroup
		for thread := range threads {
			running.Go(func() {
				scratch := array[T](work, threads*block)[thread*block:]
				for i := int(next.Add(1)) - 1; i < tasks; i = int(next.Add(1)) - 1 {
					task(i/parts, span{0, shared}.part(i%parts*c.share, c.share), scratch)
				}
			})
		}
		running.Wait()
		return nil
	}}
}

// divide cuts the work into tasks that write to different places: a part of the rows or columns of one of several matrices.
func (c *convolver[T]) divide() (task func(matrix int, part span, block []T), matrices, shared int) {
	const enoughTasks = 16
	switch taps := c.Kernel.Volume(); c.Unknown {
	case device.ConvInput:
		c.share = max(blockRows/taps, 1) * taps
		return c.computeInput, c.Batch * c.Groups, c.rows
	case device.ConvFilter:
		c.share = min(divideUp(c.rows*c.Groups, enoughTasks), blockRows)
		return c.computeFilter, c.Groups, c.rows
	}
	c.share = blockColumns
	return c.computeOutput, c.Batch * c.Groups, c.columns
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
			c.gather(block, input, rows, columns)
			c.product(blas.NoTrans, blas.Trans, c.filters, rows.length, columns.length, 1, output[columns.start:], c.columns,
				block, columns.length, T(min(sample+columns.start, 1)), filter[rows.start:], c.rows)
		}
	}
}
