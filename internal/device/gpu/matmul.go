package gpu

import (
	"context"

	"gokernel/internal/device"
	"gokernel/internal/device/cuda"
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
	cost, workBytes := spec.Cost(), MatMulWork(spec)
	warm := false
	return device.Step{WorkBytes: workBytes, Run: func(_ context.Context, l *device.Launch) error {
		if err := b.openHandle(); err != nil { // again, since it may have been released
			return err
		}
		return b.enqueue(&warm, cost, func() error {
			if err := b.handle.SetWorkspace(l.Work, workBytes); err != nil {
				return err
			}
			return b.handle.Multiply(spec.Type, l.Buffers[2],
				cuda.Matrices{Address: l.Buffers[0], Transposed: spec.TransposeA},
				cuda.Matrices{Address: l.Buffers[1], Transposed: spec.TransposeB}, spec.Batch, spec.M, spec.K, spec.N)
		})
	}}, nil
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
	return b.measure(&b.libraryBytes, handle.Destroy)
}
