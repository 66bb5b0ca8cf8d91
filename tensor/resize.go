package tensor

import "gokernel/internal/compute/engine"

// Resize gives the last axes new lengths by linear interpolation: bilinear for two. Pixels are areas,
// and shrinking does not blur first, as in PyTorch's interpolate with align_corners=False. Integers give Float32.
func (t *Tensor) Resize(lengths ...int) *Tensor {
	v := t.value("Resize")
	shape := resizedEnd("Resize", v, lengths)
	if v.Len() == 0 && engine.Elements(shape) > 0 {
		panic(misuse("Resize", "%s has nothing to interpolate", describe(v)))
	}
	return Scope(func() *Tensor {
		v = converted(v, v.Type().Inexact())
		for axis, length := range shape {
			if length != v.Shape()[axis] {
				v = interpolated(v, axis, length)
			}
		}
		return wrap(v)
	})
}

func interpolated(v *engine.Value, axis, length int) *engine.Value {
	old := v.Shape()[axis]
	source := positions(v.OnHost(), length).To(Float64).Add(0.5).Mul(float64(old)/float64(length)).Sub(0.5).Clamp(0, old-1)
	engine.ComputeOnce(&source.v) // so that the positions and the weights agree
	below := source.To(Int64)
	weight := source.Sub(below).To(DType(v.Type().Real())).Reshape(append([]int{length}, column(v.Shape()[axis+1:], 0)...)...)
	first, second := wrap(gathered(v, sliceOffsets(v, axis, below))), wrap(gathered(v, sliceOffsets(v, axis, below.Add(1).Minimum(old-1))))
	return &first.Mul(weight.Neg().Add(1)).Add(second.Mul(weight)).v
}
