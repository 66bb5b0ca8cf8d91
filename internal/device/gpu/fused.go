package gpu

import (
	"context"
	"math/bits"
	"slices"
	"unsafe"

	"gokernel/internal/device"
	"gokernel/internal/device/cuda"
	"gokernel/internal/device/fused"
	"gokernel/internal/memory/alloc"
)

// compiled is a kernel's code in the open context.
type compiled struct {
	module       cuda.Module
	main, finish cuda.Function
	source       string
	warm         bool
}

// Kernel compiles a fused kernel, unless one with the same code has been.
func (b *Backend) Kernel(spec device.Kernel) (device.Step, error) {
	kernel, g := b.shape(spec)
	code, err := b.compile(source(kernel, g), kernel.Writes(fused.Reduced) && g.rows > 1)
	if err != nil {
		return device.Step{}, err
	}
	cost := spec.Cost()
	addresses, params, args := arguments(kernel, g)
	bind := func(_ *cuda.Call, l *device.Launch) {
		addresses[0] = l.Work
		copy(addresses[1:], l.Buffers)
		copy(params, l.Params)
	}
	kernels := []*ownKernel{{cuda.Call{Function: code.main, Blocks: g.blocks, Threads: g.threads, Args: args}, bind}}
	if g.finishes() {
		blocks := divideUp(g.rows*g.finishers, blockThreads)
		kernels = append(kernels, &ownKernel{cuda.Call{Function: code.finish, Blocks: blocks, Threads: blockThreads, Args: args}, bind})
	}
	return device.Step{WorkBytes: workBytes(kernel, g), Source: code.source, Run: func(_ context.Context, l *device.Launch) error {
		for i := range kernel.Outputs {
			if out := &kernel.Outputs[i]; out.Write == fused.Scattered {
				if err := b.clear(l.Buffers[kernel.Inputs+i], out.Length*out.Type.Size()); err != nil {
					return err
				}
			}
		}
		return b.enqueueOwn(code, cost, l, kernels...)
	}}, nil
}

func (b *Backend) clear(address alloc.Address, bytes int) error {
	return b.do(func() error { return b.timer.time(func() error { return b.context.Clear(address, bytes) }) })
}

func (b *Backend) shape(spec device.Kernel) (*fused.Kernel, grid) {
	kernel := spec.Simplified()
	return kernel, newGrid(kernel, b.device.Multiprocessors)
}

// CompileAhead implements device.Compiler.
func (b *Backend) CompileAhead(spec device.Kernel) {
	if text := source(b.shape(spec)); b.session == nil || b.kernels[text] == nil {
		b.images.start(text)
	}
}

// KernelWork is the size of the work area that Kernel asks for. It compiles nothing and opens no context.
func (b *Backend) KernelWork(spec device.Kernel) int64 { return workBytes(b.shape(spec)) }

func workBytes(kernel *fused.Kernel, g grid) int64 {
	if g.tiled || g.chunks == 1 {
		return 0
	}
	return int64(len(kernel.Outputs) * g.rows * g.chunks * partialBytes(kernel))
}

// partialBytes holds a partial result of any of the kernel's reductions.
func partialBytes(kernel *fused.Kernel) (bytes int) {
	for _, out := range kernel.Outputs {
		if out.Write == fused.Reduced {
			bytes = max(bytes, kernel.TypeOf(out.Value).Size())
		}
	}
	return bytes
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
		return b.measure(&b.libraryBytes, func() (err error) {
			code.module, err = b.context.LoadModule(image)
			if err == nil {
				code.main, err = b.context.Function(code.module, "fused")
			}
			if err == nil && finishes {
				code.finish, err = b.context.Function(code.module, "finish")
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

// arguments lays out the values for the parameter list that source writes. The addresses, of the work
// area and then the buffers, and the params are left for each launch to fill in. A 32-bit Index reads the low half of its word.
func arguments(kernel *fused.Kernel, g grid) (addresses []alloc.Address, params []fused.Scalar, args []unsafe.Pointer) {
	sizes := []uintptr{uintptr(g.rows), uintptr(g.columns), uintptr(g.chunks), uintptr(g.group), uintptr(g.finishers), uintptr(g.along.stride)}
	words := append(sizes, make([]uintptr, 1+kernel.Inputs+len(kernel.Outputs))...)
	end := len(words)
	for _, r := range divisors(kernel) {
		size, _ := kernel.IndexValue(r)
		words = append(words, divisor(uint64(size)))
	}
	params, args = slices.Clone(kernel.Params), pointersTo(words)
	for _, in := range kernel.Code {
		if in.Kind == fused.Param {
			args = append(args, unsafe.Pointer(&params[in.Slot]))
		}
	}
	return words[len(sizes):end], params, args
}

// divisor gives a Divisor's two words. Multiplying by the low one and shifting by the high one divides any index below 2³¹.
func divisor(size uint64) uintptr {
	shift := uint64(31 + bits.Len64(size-1))
	return uintptr(shift<<32 | (1<<shift+size-1)/size)
}

func pointersTo[T any](values []T) (args []unsafe.Pointer) {
	for i := range values {
		args = append(args, unsafe.Pointer(&values[i]))
	}
	return args
}
