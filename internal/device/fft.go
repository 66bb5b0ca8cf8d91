package device

import (
	"fmt"
	"math"
	"slices"

	"gokernel/internal/dtype"
)

// Transform is a kind of Fourier transform.
type Transform uint8

// The transforms. None is normalised.
const (
	Forward Transform = iota
	Inverse
	RealToComplex
	ComplexToReal // may overwrite its input
)

// FFT transforms Batch contiguous arrays.
type FFT struct {
	Transform Transform
	Precision dtype.DType // Float32 or Float64
	Batch     int
	Lengths   []int // of the signal, so the complex side of a real transform has about half the last
}

func (f FFT) prepare(b Preparer) (Step, error) { return b.FFT(f) }

// Result implements Call.
func (f FFT) Result() (dtype.DType, []int) {
	shape := slices.Concat([]int{f.Batch}, f.Lengths)
	switch f.Transform {
	case ComplexToReal:
		return f.Precision, shape
	case RealToComplex:
		shape[len(f.Lengths)] = shape[len(f.Lengths)]/2 + 1
	}
	return f.Precision.Complex(), shape
}

// Elements is the length of all the signals together.
func (f FFT) Elements() int {
	n := f.Batch
	for _, length := range f.Lengths {
		n *= length
	}
	return n
}

// SignalBytes is their size, and about that of their spectra.
func (f FFT) SignalBytes() int64 {
	if f.Transform == Forward || f.Transform == Inverse {
		return int64(f.Elements()) * int64(f.Precision.Complex().Size())
	}
	return int64(f.Elements()) * int64(f.Precision.Size())
}

// Cost takes each axis for one pass that reads and writes the array.
func (f FFT) Cost() Cost {
	reals := float64(f.SignalBytes()) / float64(f.Precision.Size())
	return Cost{Bytes: 2 * float64(f.SignalBytes()) * float64(len(f.Lengths)), Flops: 2.5 * reals * math.Log2(float64(f.Elements()/f.Batch))}
}

func (f FFT) String() string {
	name := [...]string{Forward: "FFT", Inverse: "inverse FFT", RealToComplex: "real FFT", ComplexToReal: "inverse real FFT"}[f.Transform]
	return fmt.Sprintf("%s, %s%v %v", name, times(f.Batch), f.Lengths, f.Precision)
}

func times(batch int) string {
	if batch == 1 {
		return ""
	}
	return fmt.Sprintf("%d of ", batch)
}
