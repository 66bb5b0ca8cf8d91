package tensor

import (
	"math"

	"gokernel/internal/compute/engine"
)

// Resize gives the last axes new lengths by linear interpolation: bilinear for two. Pixels are areas,
// and shrinking does not blur first, as in PyTorch's interpolate with align_corners=False. Integers give Float32.
// To shrink without losing fine detail to aliasing, use ResizeWith and Antialias.
func (t *Tensor) Resize(lengths ...int) *Tensor { return t.resize("Resize", lengths, sampleSettings{}) }

// ResizeWith is Resize with options. Antialias shrinks as Pillow does, and goes with no other option. Nearest takes
// the pixel under each new pixel's centre, as PyTorch's "nearest-exact" does. AlignCorners keeps the corner pixels in place.
func (t *Tensor) ResizeWith(lengths []int, options ...SampleOption) *Tensor {
	const name = "ResizeWith"
	s := checkedSampling(name, options)
	if s.padding != PadZero || s.antialias && (s.nearest || s.alignCorners) {
		panic(misuse(name, "the options are Nearest and AlignCorners, or else Antialias alone"))
	}
	return t.resize(name, lengths, s)
}

func (t *Tensor) resize(name string, lengths []int, s sampleSettings) *Tensor {
	v := t.value(name)
	shape := resizedEnd(name, v, lengths)
	if v.Len() == 0 && engine.Elements(shape) > 0 {
		panic(misuse(name, "%s has nothing to interpolate", describe(v)))
	}
	return Scope(func() *Tensor {
		if !s.nearest {
			v = converted(v, v.Type().Inexact())
		}
		for axis, length := range shape {
			switch old := v.Shape()[axis]; {
			case length == old:
			case s.nearest:
				v = gathered(v, sliceOffsets(v, axis, s.nearestSources(v.OnHost(), old, length)))
			case s.antialias && 0 < length && length < old:
				v = averaged(v, axis, s.sources(v.OnHost(), old, length))
			default:
				v = interpolated(v, axis, s.sources(v.OnHost(), old, length))
			}
		}
		return wrap(v)
	})
}

// sources gives the position of each new pixel among the old ones.
func (s sampleSettings) sources(host bool, old, length int) *Tensor {
	steps := positions(host, length).To(Float64)
	if s.alignCorners {
		return steps.Mul(float64(old-1) / float64(max(length-1, 1)))
	}
	return steps.Add(0.5).Mul(float64(old) / float64(length)).Sub(0.5)
}

// nearestSources rounds the sources in whole numbers, so that a tie always goes up.
func (s sampleSettings) nearestSources(host bool, old, length int) *Tensor {
	if s.alignCorners {
		gaps := max(length-1, 1)
		return positions(host, length).Mul(2 * (old - 1)).Add(gaps).FloorDiv(2 * gaps)
	}
	return positions(host, length).Mul(2 * old).Add(old).FloorDiv(2 * length)
}

func interpolated(v *engine.Value, axis int, source *Tensor) *engine.Value {
	old, length := v.Shape()[axis], source.Size()
	source = source.Clamp(0, old-1)
	engine.ComputeOnce(&source.v) // so that the positions and the weights agree
	below := source.To(Int64)
	weight := source.Sub(below).To(DType(v.Type().Real())).Reshape(append([]int{length}, column(v.Shape()[axis+1:], 0)...)...)
	first, second := wrap(gathered(v, sliceOffsets(v, axis, below))), wrap(gathered(v, sliceOffsets(v, axis, below.Add(1).Minimum(old-1))))
	return &first.Mul(weight.Neg().Add(1)).Add(second.Mul(weight)).v
}

// averaged shrinks an axis with a tent that reaches to the neighbouring new pixels.
func averaged(v *engine.Value, axis int, source *Tensor) *engine.Value {
	old, length := v.Shape()[axis], source.Size()
	reach := float64(old) / float64(length)
	taps := min(int(math.Ceil(2*reach)), old)
	source = source.Unsqueeze(1)
	at := tabulated(source.Sub(reach).Floor().Add(1).Clamp(0, old-taps).Add(positions(v.OnHost(), taps)))
	weights := tent(axis, at.Sub(source).Div(reach))
	weights = tabulated(weights.Div(weights.SumKeep(1)).To(DType(v.Type().Real())))
	weights = weights.Reshape(append([]int{length, taps}, column(v.Shape()[axis+1:], 0)...)...)
	return &weighted(weights, wrap(gathered(v, sliceOffsets(v, axis, at.To(Int64))))).Sum(axis + 1).v
}
