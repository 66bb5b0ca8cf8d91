package cpu

import (
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"

	"gokernel/internal/device"
	"gokernel/internal/device/fft"
	"gokernel/internal/dtype"
	"gokernel/internal/memory/alloc"
)

// FFT prepares a Fourier transform.
func (Backend) FFT(spec device.FFT) (device.Step, error) {
	if spec.Precision == dtype.Float32 {
		return transform[float32, complex64](spec)
	}
	return transform[float64, complex128](spec)
}

func transform[F float32 | float64, C complex64 | complex128](spec device.FFT) (device.Step, error) {
	full := spec.Batch
	for _, n := range spec.Lengths {
		full *= n
	}
	last := spec.Lengths[len(spec.Lengths)-1]
	half := full / last * (last/2 + 1)
	return step(func(buffers []alloc.Address) {
		src, dst := buffers[0], buffers[1]
		switch spec.Transform {
		case device.RealToComplex:
			fft.RealToComplex(array[C](dst, half), array[F](src, full), spec.Lengths)
		case device.ComplexToReal:
			fft.ComplexToReal(array[F](dst, full), array[C](src, half), spec.Lengths)
		default:
			fft.Complex(array[C](dst, full), array[C](src, full), spec.Lengths, spec.Transform == device.Inverse)
		}
	})
}

// MatMul prepares a matrix product.
func (Backend) MatMul(spec device.MatMul) (device.Step, error) {
	var impl gonum.Implementation
	switch spec.Type {
	case dtype.Float32:
		return multiply(spec, impl.Sgemm)
	case dtype.Float64:
		return multiply(spec, impl.Dgemm)
	case dtype.Complex64:
		return multiply(spec, impl.Cgemm)
	}
	return multiply(spec, impl.Zgemm)
}

type gemm[T any] = func(tA, tB blas.Transpose, m, n, k int, alpha T, a []T, lda int, b []T, ldb int, beta T, c []T, ldc int)

func multiply[T float32 | float64 | complex64 | complex128](spec device.MatMul, product gemm[T]) (device.Step, error) {
	m, k, n := spec.M, spec.K, spec.N
	orderA, strideA := layout(spec.TransposeA, m, k)
	orderB, strideB := layout(spec.TransposeB, k, n)
	return step(func(buffers []alloc.Address) {
		a, b, c := array[T](buffers[0], spec.Batch*m*k), array[T](buffers[1], spec.Batch*k*n), array[T](buffers[2], spec.Batch*m*n)
		for i := range spec.Batch {
			product(orderA, orderB, m, n, k, 1, a[i*m*k:], strideA, b[i*k*n:], strideB, 0, c[i*m*n:], n)
		}
	})
}

func layout(transposed bool, rows, columns int) (order blas.Transpose, stride int) {
	if transposed {
		return blas.Trans, rows
	}
	return blas.NoTrans, columns
}
