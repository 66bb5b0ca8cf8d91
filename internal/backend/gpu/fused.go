package gpu

import (
	"math/bits"
	"unsafe"

	"gokernel/internal/alloc"
	"gokernel/internal/backend"
	"gokernel/internal/cuda"
	"gokernel/internal/fused"
)

const (
	blockThreads = 256
	// blocksPerMultiprocessor fills the device a few times over; beyond that, threads loop.
	blocksPerMultiprocessor = 32
	// columnsPerThread is the least work for which a reduction takes another thread.
	columnsPerThread = 8
	// partialBytes holds a partial result of any register type.
	partialBytes = 16
)

// compiled is a kernel's code in the open context.
type compiled struct{ main, finish cuda.Function }

// Fused compiles a kernel, unless one with the same code has been.
func (b *Backend) Fused(kernel *fused.Kernel) (backend.Step, error) {
	code, err := b.compile(kernel)
	if err != nil {
		return backend.Step{}, err
	}
	g := newGrid(kernel, b.device.Multiprocessors*blocksPerMultiprocessor)
	step := backend.Step{Run: func(buffers []alloc.Address, work alloc.Address) error {
		args := arguments(kernel, g, buffers, work)
		return b.do(func() error {
			if err := b.context.Launch(code.main, g.blocks, blockThreads, args); err != nil {
				return err
			}
			if g.chunks > 1 {
				if err := b.context.Launch(code.finish, kernel.Rows, blockThreads, args); err != nil {
					return err
				}
			}
			return b.queue.added(traffic(kernel), kernel.Rows*kernel.Columns*len(kernel.Code))
		})
	}}
	if g.chunks > 1 {
		step.WorkBytes = int64(len(kernel.Outputs) * kernel.Rows * g.chunks * partialBytes)
	}
	return step, nil
}

func (b *Backend) compile(kernel *fused.Kernel) (*compiled, error) {
	key := kernel.Key()
	if b.session != nil && b.kernels[key] != nil {
		return b.kernels[key], nil
	}
	image, err := b.images.get(source(kernel))
	if err != nil {
		return nil, err
	}
	code := &compiled{}
	err = b.do(func() error {
		return b.measure(&b.libraryBytes, func() error {
			module, err := b.context.LoadModule(image)
			if err == nil {
				code.main, err = b.context.Function(module, "fused")
			}
			if err == nil && kernel.Reduces() {
				code.finish, err = b.context.Function(module, "finish")
			}
			return err
		})
	})
	if err != nil {
		return nil, err
	}
	b.kernels[key] = code
	return code, nil
}

// A grid spreads a kernel over threads. In a reduction, each row is cut into chunks, and a group of
// neighbouring threads works on each chunk. A second kernel combines a row's chunks.
type grid struct{ blocks, chunks, group int }

func newGrid(kernel *fused.Kernel, maxBlocks int) grid {
	if !kernel.Reduces() {
		return grid{blocks: min(divideUp(kernel.Rows*kernel.Columns, blockThreads), maxBlocks), chunks: 1, group: 1}
	}
	threadsPerRow := divideUp(kernel.Columns, columnsPerThread)
	group := min(1<<bits.Len(uint(threadsPerRow-1)), blockThreads)
	chunks := min(divideUp(threadsPerRow, group), divideUp(maxBlocks, kernel.Rows))
	return grid{blocks: divideUp(kernel.Rows*chunks*group, blockThreads), chunks: chunks, group: group}
}

func divideUp(n, d int) int { return (n + d - 1) / d }

// arguments lays out the values for the parameter list that source writes.
func arguments(kernel *fused.Kernel, g grid, buffers []alloc.Address, work alloc.Address) []unsafe.Pointer {
	words := append([]uintptr{uintptr(kernel.Rows), uintptr(kernel.Columns), uintptr(g.chunks), uintptr(g.group), work}, buffers...)
	args := make([]unsafe.Pointer, 0, len(words)+len(kernel.Params))
	for i := range words {
		args = append(args, unsafe.Pointer(&words[i]))
	}
	for _, in := range kernel.Code {
		if in.Kind == fused.Param {
			args = append(args, unsafe.Pointer(&kernel.Params[in.Slot]))
		}
	}
	return args
}

// traffic is the number of bytes that a kernel reads and writes, at most.
func traffic(kernel *fused.Kernel) int {
	bytes := 0
	for _, in := range kernel.Code {
		if in.Kind == fused.Load {
			bytes += in.Type.Size()
		}
	}
	for _, out := range kernel.Outputs {
		bytes += out.Type.Size()
	}
	return bytes * kernel.Rows * kernel.Columns
}
