package gpu

import (
	"context"
	"errors"
	"time"

	"gokernel/internal/device"
	"gokernel/internal/device/cuda"
	"gokernel/internal/memory/alloc"
	"gokernel/internal/units"
)

// NVIDIA recommends a work area of 32 MiB for Hopper. Small products get a small one, so that they fit under a small limit.
const smallestWorkspace, largestWorkspace = 128 * units.KiB, 32 * units.MiB

// MatMulWork is the size of a product's work area. With a vector, that has only partial sums of the result to hold.
func MatMulWork(spec device.MatMul) int64 {
	const partialSums = 16
	bytes := spec.Cost().Bytes
	if spec.M == 1 || spec.N == 1 {
		bytes = min(bytes, float64(partialSums*spec.Batch*spec.M*spec.N*spec.Type.Size()))
	}
	return int64(min(max(bytes, smallestWorkspace), largestWorkspace))
}

// MatMul prepares a matrix product.
func (b *Backend) MatMul(spec device.MatMul) (device.Step, error) {
	if err := b.openHandle(); err != nil {
		return device.Step{}, err
	}
	cost, warm := spec.Cost(), false
	return device.Step{WorkBytes: MatMulWork(spec), Run: func(_ context.Context, l *device.Launch) error {
		if err := b.openHandle(); err != nil { // again, since it may have been released
			return err
		}
		p := product{spec, l.Buffers[0], l.Buffers[1], l.Buffers[2], l.Work}
		return b.enqueue(&warm, cost, func() error {
			if b.price(cost) < shortProduct {
				if graph := b.products.find(p, func() (*cuda.Graph, error) { return b.capture(p) }); graph != nil {
					return graph.Launch()
				}
			}
			return b.multiply(p)
		})
	}}, nil
}

// cuBLAS takes the host about 25 µs a call, which is more than a short product takes the GPU. A steady loop
// has the same few addresses again and again, so such a product is replayed from a graph.
const shortProduct, productSightings = time.Millisecond, 16

// A product is a MatMul of particular arrays.
type product struct {
	device.MatMul
	left, right, result, work alloc.Address
}

func (b *Backend) multiply(p product) error {
	if err := b.handle.SetWorkspace(p.work, MatMulWork(p.MatMul)); err != nil {
		return err
	}
	left, right := cuda.Matrices{Address: p.left, Transposed: p.TransposeA}, cuda.Matrices{Address: p.right, Transposed: p.TransposeB}
	return b.handle.Multiply(p.Type, p.result, left, right, p.Batch, p.M, p.K, p.N)
}

func (b *Backend) capture(p product) (*cuda.Graph, error) {
	return b.context.Capture(func(s cuda.Stream) error {
		if err := b.handle.SetStream(s); err != nil {
			return err
		}
		return errors.Join(b.multiply(p), b.handle.SetStream(0))
	})
}

func (b *Backend) openHandle() (err error) {
	if b.session != nil && b.handle != nil {
		return nil
	}
	if b.blas == nil {
		if b.blas, err = cuda.LoadBLAS(b.device.Target); err != nil {
			return err
		}
	}
	return b.do(func() error {
		return b.measure(&b.libraryBytes, func() (err error) {
			b.handle, err = b.blas.NewHandle()
			return err
		})
	})
}

func (b *Backend) dropHandle() error {
	handle := b.handle
	if handle == nil {
		return nil
	}
	b.handle = nil
	b.products.clear() // which may point into it
	return b.measure(&b.libraryBytes, handle.Destroy)
}
