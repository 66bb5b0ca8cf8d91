package gpu

import (
	"context"
	"math/bits"
	"unsafe"

	"gokernel/internal/device"
	"gokernel/internal/device/cuda"
	"gokernel/internal/device/fused"
	"gokernel/internal/memory/alloc"
)

const (
	blockThreads = 256
	// blocksPerMultiprocessor fills the device a few times over. Beyond that, a reduction's threads loop.
	blocksPerMultiprocessor = 24
	// columnsPerThread is the least work for which a reduction takes another thread.
	columnsPerThread = 8
	// partialBytes holds a partial result of any register type.
	partialBytes = 16
)

// compiled is a kernel's code in the open context.
type compiled struct {
	main, finish cuda.Function
	source       string
	warm         bool
}

// Kernel compiles a fused kernel, unless one with the same code has been.
func (b *Backend) Kernel(spec device.Kernel) (device.Step, error) {
	code, err := b.compile(source(spec.Kernel), spec.Reduces())
	if err != nil {
		return device.Step{}, err
	}
	g, cost := b.newGrid(spec.Kernel), spec.Cost()
	addresses, params, args := arguments(spec.Kernel, g)
	launch := func() error {
		err := b.context.Launch(code.main, g.blocks, blockThreads, args)
		if err == nil && g.chunks > 1 && spec.Rows > 1 {
			err = b.context.Launch(code.finish, spec.Rows, blockThreads, args)
		}
		return err
	}
	return device.Step{WorkBytes: b.KernelWork(spec), Source: code.source, Run: func(_ context.Context, l *device.Launch) error {
		addresses[0] = l.Work
		copy(addresses[1:], l.Buffers)
		copy(params, l.Params)
		return b.enqueue(&code.warm, cost, launch)
	}}, nil
}

// KernelWork is the size of the work area that Kernel asks for. It compiles nothing and opens no context.
func (b *Backend) KernelWork(spec device.Kernel) int64 {
	if g := b.newGrid(spec.Kernel); g.chunks > 1 {
		return int64(len(spec.Outputs) * spec.Rows * g.chunks * partialBytes)
	}
	return 0
}

// compile loads the kernel named fused from CUDA source, and the one named finish if it has that too.
func (b *Backend) compile(key string, finishes bool) (*compiled, error) {
	if b.session != nil && b.kernels[key] != nil {
		return b.kernels[key], nil
	}
	image, err := b.image(key)
	if err != nil {
		return nil, err
	}
	code := &compiled{source: key}
	err = b.do(func() error {
		return b.measure(&b.libraryBytes, func() error {
			module, err := b.context.LoadModule(image)
			if err == nil {
				code.main, err = b.context.Function(module, "fused")
			}
			if err == nil && finishes {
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
// neighbouring threads works on each chunk. Where there are several rows, a second kernel combines their chunks.
type grid struct{ blocks, chunks, group int }

func (b *Backend) newGrid(kernel *fused.Kernel) grid {
	maxBlocks := b.device.Multiprocessors * blocksPerMultiprocessor
	if !kernel.Reduces() {
		return grid{blocks: divideUp(kernel.Columns, blockThreads*laneCount(kernel)), chunks: 1, group: 1}
	}
	threadsPerRow := divideUp(kernel.Columns, columnsPerThread)
	if isInterleaved(kernel) {
		chunks := min(threadsPerRow, divideUp(maxBlocks*blockThreads/2, kernel.Rows))
		return grid{blocks: divideUp(kernel.Rows*chunks, blockThreads), chunks: chunks, group: 1}
	}
	group := min(1<<bits.Len(uint(threadsPerRow-1)), blockThreads)
	chunks := min(divideUp(threadsPerRow, group), divideUp(maxBlocks, kernel.Rows))
	return grid{blocks: divideUp(kernel.Rows*chunks*group, blockThreads), chunks: chunks, group: group}
}

// isInterleaved reports whether neighbouring threads should take neighbouring rows, so that they read neighbouring memory.
func isInterleaved(kernel *fused.Kernel) bool {
	return kernel.Interleaved && kernel.Rows >= blockThreads
}

func divideUp(n, d int) int { return (n + d - 1) / d }

// arguments lays out the values for the parameter list that source writes. The addresses, of the work
// area and then the buffers, and the params are left for each launch to fill in. A 32-bit Index reads the low half of its word.
func arguments(kernel *fused.Kernel, g grid) (addresses []alloc.Address, params []fused.Scalar, args []unsafe.Pointer) {
	sizes := []uintptr{uintptr(kernel.Rows), uintptr(kernel.Columns), uintptr(g.chunks), uintptr(g.group)}
	words := append(sizes, make([]uintptr, 1+kernel.Inputs+len(kernel.Outputs))...)
	params, args = make([]fused.Scalar, len(kernel.Params)), pointersTo(words)
	for _, in := range kernel.Code {
		if in.Kind == fused.Param {
			args = append(args, unsafe.Pointer(&params[in.Slot]))
		}
	}
	return words[len(sizes):], params, args
}
