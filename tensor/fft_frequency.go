package tensor

// FFTFreq returns the Float32 frequencies of an FFT of n samples, in cycles per unit of their spacing, which is 1 unless given.
func FFTFreq(n int, spacing ...float64) *Tensor { return Float32.FFTFreq(n, spacing...) }

// RFFTFreq is FFTFreq for the n/2+1 results of an RFFT.
func RFFTFreq(n int, spacing ...float64) *Tensor { return Float32.RFFTFreq(n, spacing...) }

// FFTFreq returns the frequencies of an FFT of n samples, in cycles per unit of their spacing, which is 1 unless given.
func (d DType) FFTFreq(n int, spacing ...float64) *Tensor {
	return d.frequencies("FFTFreq", n, n, spacing, func(k *Tensor) *Tensor { return Where(k.Less((n+1)/2), k, k.Sub(n)) })
}

// RFFTFreq is FFTFreq for the n/2+1 results of an RFFT.
func (d DType) RFFTFreq(n int, spacing ...float64) *Tensor {
	return d.frequencies("RFFTFreq", n, n/2+1, spacing, func(k *Tensor) *Tensor { return k })
}

func (d DType) frequencies(name string, n, count int, spacing []float64, cycles func(*Tensor) *Tensor) *Tensor {
	if n < 1 || d.checked(name).Inexact() != d.checked(name) {
		panic(misuse(name, "it needs at least one sample and a float type, not %d and %v", n, d))
	}
	duration := float64(n) * optional(name, "spacing", spacing, 1)
	return cycles(positions(false, checkedShape(name, []int{count})...)).To(Float64).Div(duration).To(d)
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
	return wrap(viewed(v, v.Shape(), view))
}
