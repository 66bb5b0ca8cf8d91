package gpu

import (
	"context"
	"slices"

	"gokernel/internal/device"
	"gokernel/internal/device/cuda"
	"gokernel/internal/dtype"
)

// maxPlans is more than a solver uses, and keeps a sweep over sizes from piling plans up.
const maxPlans = 16

type plan struct {
	*cuda.FFTPlan
	kind    cuda.FFTType
	batch   int
	lengths []int
	warm    bool
}

var fftTypes = map[dtype.DType][4]cuda.FFTType{
	dtype.Float32: {device.Forward: cuda.C2C, device.Inverse: cuda.C2C, device.RealToComplex: cuda.R2C, device.ComplexToReal: cuda.C2R},
	dtype.Float64: {device.Forward: cuda.Z2Z, device.Inverse: cuda.Z2Z, device.RealToComplex: cuda.D2Z, device.ComplexToReal: cuda.Z2D},
}

// FFT plans a Fourier transform.
func (b *Backend) FFT(spec device.FFT) (device.Step, error) {
	kind := fftTypes[spec.Precision][spec.Transform]
	p, err := b.planFor(kind, spec.Lengths, spec.Batch)
	if err != nil {
		return device.Step{}, err
	}
	cost := spec.Cost()
	return device.Step{WorkBytes: p.WorkBytes, Run: func(_ context.Context, l *device.Launch) error {
		p, err := b.planFor(kind, spec.Lengths, spec.Batch) // again, since newer plans may have displaced it
		if err != nil {
			return err
		}
		return b.enqueue(&p.warm, cost, func() error {
			return p.Execute(l.Buffers[1], l.Buffers[0], l.Work, spec.Transform == device.Inverse)
		})
	}}, nil
}

func (b *Backend) planFor(kind cuda.FFTType, lengths []int, batch int) (p *plan, err error) {
	if b.session != nil {
		for i, p := range b.plans {
			if p.kind == kind && p.batch == batch && slices.Equal(p.lengths, lengths) {
				b.plans = append(slices.Delete(b.plans, i, i+1), p)
				return p, nil
			}
		}
	}
	if b.fft == nil {
		if b.fft, err = cuda.LoadFFT(b.device.Target); err != nil {
			return nil, err
		}
	}
	p = &plan{kind: kind, batch: batch, lengths: lengths}
	err = b.do(func() error {
		if err := b.dropPlans(maxPlans - 1); err != nil {
			return err
		}
		return b.measure(&b.libraryBytes, func() (err error) {
			p.FFTPlan, err = b.fft.Plan(kind, lengths, batch)
			return err
		})
	})
	if err != nil {
		return nil, err
	}
	b.plans = append(b.plans, p)
	return p, nil
}

// dropPlans destroys all but the most recently used plans.
func (b *Backend) dropPlans(keep int) error {
	for len(b.plans) > keep {
		if err := b.context.Synchronize(); err != nil {
			return err
		}
		oldest := b.plans[0]
		b.plans = b.plans[1:]
		if err := b.measure(&b.libraryBytes, oldest.Destroy); err != nil {
			return err
		}
	}
	return nil
}
