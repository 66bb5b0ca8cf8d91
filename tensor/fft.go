package tensor

import (
	"math"
	"slices"

	"gokernel/internal/backend"
	"gokernel/internal/dtype"
	"gokernel/internal/engine"
)

// FFTOption changes a Fourier transform.
type FFTOption interface{ applyTo(*fftSettings) }

type fftSettings struct{ norm FFTNorm }

// FFTNorm is the option that says which direction is scaled, as NumPy's norm does.
type FFTNorm uint8

// The normalisations, for a transform of n elements.
const (
	NormBackward FFTNorm = iota // the inverse is divided by n; the default
	NormOrtho                   // both directions are divided by √n
	NormForward                 // the forward transform is divided by n
)

func (n FFTNorm) applyTo(s *fftSettings) { s.norm = n }

// FFT returns the discrete Fourier transform along the last axis.
func (t *Tensor) FFT(options ...FFTOption) *Tensor {
	return t.transform("FFT", backend.Forward, 1, options)
}

// IFFT inverts FFT.
func (t *Tensor) IFFT(options ...FFTOption) *Tensor {
	return t.transform("IFFT", backend.Inverse, 1, options)
}

// FFT2 returns the discrete Fourier transform over the last two axes.
func (t *Tensor) FFT2(options ...FFTOption) *Tensor {
	return t.transform("FFT2", backend.Forward, 2, options)
}

// IFFT2 inverts FFT2.
func (t *Tensor) IFFT2(options ...FFTOption) *Tensor {
	return t.transform("IFFT2", backend.Inverse, 2, options)
}

// RFFT transforms a real tensor along the last axis, whose length n becomes n/2+1: the rest is its mirror image.
func (t *Tensor) RFFT(options ...FFTOption) *Tensor {
	return t.transform("RFFT", backend.RealToComplex, 1, options)
}

// RFFT2 transforms a real tensor over the last two axes. The last one's length n becomes n/2+1.
func (t *Tensor) RFFT2(options ...FFTOption) *Tensor {
	return t.transform("RFFT2", backend.RealToComplex, 2, options)
}

// IRFFT inverts RFFT, giving a real signal of length n. The spectrum must be that of a real signal.
func (t *Tensor) IRFFT(n int, options ...FFTOption) *Tensor {
	return t.transformToReal("IRFFT", []int{n}, options)
}

// IRFFT2 inverts RFFT2, giving real images of the given size. The spectrum must be that of a real image.
func (t *Tensor) IRFFT2(rows, columns int, options ...FFTOption) *Tensor {
	return t.transformToReal("IRFFT2", []int{rows, columns}, options)
}

func (t *Tensor) transform(name string, kind backend.Transform, rank int, options []FFTOption) *Tensor {
	v := t.value(name)
	spec := fftSpec(name, v, kind, v.Shape(), rank)
	input, shape := v.Type().Complex(), v.Shape()
	if kind == backend.RealToComplex {
		if v.Type().Kind() == dtype.Complex {
			panic(misuse(name, "%s is not real; use %s", describe(v), name[1:]))
		}
		input, shape = spec.Precision, halved(shape)
	}
	scale := fftScale(name, spec, options)
	result := wrap(engine.FFT(converted(v, input), spec, input.Complex(), shape))
	if scale == 1 {
		return result
	}
	return result.Mul(scale)
}

func (t *Tensor) transformToReal(name string, lengths []int, options []FFTOption) *Tensor {
	v := t.value(name)
	shape := resizedEnd(name, v, lengths)
	spec := fftSpec(name, v, backend.ComplexToReal, shape, len(lengths))
	if !slices.Equal(halved(shape), v.Shape()) {
		panic(misuse(name, "a result of shape %v needs a spectrum of shape %v, not %s", shape, halved(shape), describe(v)))
	}
	// Scaling first costs nothing, because this transform needs a copy of its input anyway.
	scaled := wrap(converted(v, v.Type().Complex())).Mul(fftScale(name, spec, options))
	return wrap(engine.FFT(scaled.value(name), spec, spec.Precision, shape))
}

// fftSpec describes a transform of the last axes of a signal with the given shape.
func fftSpec(name string, v *engine.Value, kind backend.Transform, signal []int, rank int) backend.FFT {
	batched := len(signal) - rank
	if batched < 0 || slices.Contains(signal[batched:], 0) {
		panic(misuse(name, "the transform needs %d axes that are not empty, and got %s", rank, describe(v)))
	}
	return backend.FFT{
		Transform: kind, Precision: v.Type().Complex().Real(),
		Batch: engine.Elements(signal[:batched]), Lengths: signal[batched:],
	}
}

func halved(shape []int) []int {
	half := slices.Clone(shape)
	half[len(half)-1] = half[len(half)-1]/2 + 1
	return half
}

func fftScale(name string, spec backend.FFT, options []FFTOption) float64 {
	var settings fftSettings
	for _, option := range options {
		if option == nil {
			panic(misuse(name, "an option is nil"))
		}
		option.applyTo(&settings)
	}
	n := float64(engine.Elements(spec.Lengths))
	inverse := spec.Transform == backend.Inverse || spec.Transform == backend.ComplexToReal
	switch {
	case settings.norm > NormForward:
		panic(misuse(name, "the normalisation must be NormBackward, NormOrtho or NormForward"))
	case settings.norm == NormOrtho:
		return 1 / math.Sqrt(n)
	case inverse == (settings.norm == NormBackward):
		return 1 / n
	}
	return 1
}

// FFTShift moves the zero frequency to the centre of the given axes, or of all.
func (t *Tensor) FFTShift(axes ...int) *Tensor { return t.shifted("FFTShift", 1, axes) }

// IFFTShift undoes FFTShift: it moves the centre of the given axes, or of all, to position 0.
func (t *Tensor) IFFTShift(axes ...int) *Tensor { return t.shifted("IFFTShift", -1, axes) }

func (t *Tensor) shifted(name string, direction int, axes []int) *Tensor {
	v := t.value(name)
	view := unchangedAxes(v)
	for axis, chosen := range chosenAxes(name, v, axes) {
		if length := v.Shape()[axis]; chosen {
			view[axis] = rolled(axis, direction*(length/2), length)
		}
	}
	return wrap(engine.View(v, v.Shape(), view))
}
