package tensor

import (
	"slices"

	"gokernel/internal/compute/engine"
	"gokernel/internal/device"
	"gokernel/internal/dtype"
)

// FFT returns the discrete Fourier transform along the last axis.
func (t *Tensor) FFT(options ...FFTOption) *Tensor {
	return t.transform("FFT", device.Forward, 1, options)
}

// IFFT inverts FFT.
func (t *Tensor) IFFT(options ...FFTOption) *Tensor {
	return t.transform("IFFT", device.Inverse, 1, options)
}

// FFT2 returns the discrete Fourier transform over the last two axes.
func (t *Tensor) FFT2(options ...FFTOption) *Tensor {
	return t.transform("FFT2", device.Forward, 2, options)
}

// IFFT2 inverts FFT2.
func (t *Tensor) IFFT2(options ...FFTOption) *Tensor {
	return t.transform("IFFT2", device.Inverse, 2, options)
}

// FFTN returns the discrete Fourier transform over all axes.
func (t *Tensor) FFTN(options ...FFTOption) *Tensor {
	return t.transform("FFTN", device.Forward, anyRank, options)
}

// IFFTN inverts FFTN.
func (t *Tensor) IFFTN(options ...FFTOption) *Tensor {
	return t.transform("IFFTN", device.Inverse, anyRank, options)
}

// RFFT transforms a real tensor along the last axis, whose length n becomes n/2+1: the rest is its mirror image.
func (t *Tensor) RFFT(options ...FFTOption) *Tensor {
	return t.transform("RFFT", device.RealToComplex, 1, options)
}

// RFFT2 transforms a real tensor over the last two axes. The last one's length n becomes n/2+1.
func (t *Tensor) RFFT2(options ...FFTOption) *Tensor {
	return t.transform("RFFT2", device.RealToComplex, 2, options)
}

// RFFTN transforms a real tensor over all axes. The last one's length n becomes n/2+1.
func (t *Tensor) RFFTN(options ...FFTOption) *Tensor {
	return t.transform("RFFTN", device.RealToComplex, anyRank, options)
}

// IRFFT inverts RFFT, giving a real signal of length n. The spectrum must be that of a real signal.
func (t *Tensor) IRFFT(n int, options ...FFTOption) *Tensor {
	return t.transformToReal("IRFFT", []int{n}, options)
}

// IRFFT2 inverts RFFT2, giving real images of the given size. The spectrum must be that of a real image.
func (t *Tensor) IRFFT2(rows, columns int, options ...FFTOption) *Tensor {
	return t.transformToReal("IRFFT2", []int{rows, columns}, options)
}

// IRFFTN inverts RFFTN, giving a real signal whose last axes have the given lengths. The spectrum must be that of a real signal.
func (t *Tensor) IRFFTN(lengths []int, options ...FFTOption) *Tensor {
	return t.transformToReal("IRFFTN", lengths, options)
}

func (t *Tensor) transform(name string, kind device.Transform, rank int, options []FFTOption) *Tensor {
	v := t.value(name)
	s := checkedSettings(name, v, rank, options)
	input := v.Type().Complex()
	if kind == device.RealToComplex {
		if v.Type().Kind() == dtype.Complex {
			panic(misuse(name, "%s is not real; use %s", describe(v), name[1:]))
		}
		input = input.Real()
	}
	signal := converted(v, input)
	for i, length := range s.lengths {
		checkedShape(name, withLengths(signal.Shape(), s.axes[i], length))
		signal = placed(signal, s.axes[i], 0, length)
	}
	n := transformedElements(name, signal, signal.Shape(), s.axes)
	result := wrap(fourier{kind: kind, signal: signal.Shape(), axes: s.axes}.of(signal))
	if scale := s.scale(n, kind == device.Inverse); scale != 1 {
		return result.Mul(scale)
	}
	return result
}

func (t *Tensor) transformToReal(name string, lengths []int, options []FFTOption) *Tensor {
	v := t.value(name)
	s := checkedSettings(name, v, len(lengths), options)
	if len(lengths) == 0 || len(s.lengths) > 0 {
		panic(misuse(name, "the result's lengths are its first arguments, and not an option"))
	}
	signal := slices.Clone(v.Shape())
	for i, axis := range s.axes {
		signal[axis] = lengths[i]
	}
	n, last := transformedElements(name, v, checkedShape(name, signal), s.axes), s.axes[len(s.axes)-1]
	if spectrum := withLengths(signal, last, signal[last]/2+1); !slices.Equal(spectrum, v.Shape()) {
		panic(misuse(name, "a result of shape %v needs a spectrum of shape %v, not %s", signal, spectrum, describe(v)))
	}
	// Scaling first costs nothing, because the library would need a copy of its input anyway.
	scaled := wrap(converted(v, v.Type().Complex())).Mul(s.scale(n, true))
	return wrap(fourier{kind: device.ComplexToReal, signal: signal, axes: s.axes}.of(&scaled.v))
}

func transformedElements(name string, v *engine.Value, signal, axes []int) int {
	n := 1
	for _, axis := range axes {
		n *= signal[axis]
	}
	if n == 0 {
		panic(emptyTransform(name, v, len(axes)))
	}
	return n
}
