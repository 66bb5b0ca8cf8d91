package cpu

import (
	"context"

	"gokernel/internal/device"
	"gokernel/internal/device/fft"
	"gokernel/internal/dtype"
)

// FFT prepares a Fourier transform.
func (Backend) FFT(spec device.FFT) (device.Step, error) {
	if spec.Precision == dtype.Float32 {
		return transform[float32, complex64](spec)
	}
	return transform[float64, complex128](spec)
}

func transform[F float32 | float64, C complex64 | complex128](spec device.FFT) (device.Step, error) {
	full := spec.Elements()
	last := spec.Lengths[len(spec.Lengths)-1]
	half := full / last * (last/2 + 1)
	return step(func(ctx context.Context, l *device.Launch) {
		src, dst := l.Buffers[0], l.Buffers[1]
		switch spec.Transform {
		case device.RealToComplex:
			fft.RealToComplex(ctx, array[C](dst, half), array[F](src, full), spec.Lengths)
		case device.ComplexToReal:
			fft.ComplexToReal(ctx, array[F](dst, full), array[C](src, half), spec.Lengths)
		default:
			fft.Complex(ctx, array[C](dst, full), array[C](src, full), spec.Lengths, spec.Transform == device.Inverse)
		}
	})
}
