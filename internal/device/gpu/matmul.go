package gpu

import (
	"gokernel/internal/device"
	"gokernel/internal/device/cuda"
	"gokernel/internal/memory/alloc"
	"gokernel/internal/units"
)

// NVIDIA recommends a work area of 32 MiB for Hopper. Small products get a small one, so that they fit under a small limit.
const (
	smallestWorkspace = 128 * units.KiB
	largestWorkspace  = 32 * units.MiB
)

// MatMul prepares a matrix product.
func (b *Backend) MatMul(spec device.MatMul) (device.Step, error) {
	if err := b.openHandle(); err != nil {
		return device.Step{}, err
	}
	m, k, n := spec.M, spec.K, spec.N
	traffic := spec.Batch * (m*k + k*n + m*n) * spec.Type.Size()
	flops := spec.Batch * m * k * n * spec.Type.Size() / 2
	workBytes := int64(min(max(traffic, smallestWorkspace), largestWorkspace))
	warm := false
	return device.Step{WorkBytes: workBytes, Run: func(buffers []alloc.Address, work alloc.Address) error {
		return b.enqueue(&warm, traffic, flops, func() error {
			if err := b.handle.SetWorkspace(work, workBytes); err != nil {
				return err
			}
			return b.handle.Multiply(spec.Type, buffers[2],
				cuda.Matrices{Address: buffers[0], Transposed: spec.TransposeA},
				cuda.Matrices{Address: buffers[1], Transposed: spec.TransposeB}, spec.Batch, m, k, n)
		})
	}}, nil
}

func (b *Backend) openHandle() (err error) {
	if b.session != nil && b.handle != nil {
		return nil
	}
	if b.blas == nil {
		if b.blas, err = cuda.LoadBLAS(b.driver.Major); err != nil {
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
