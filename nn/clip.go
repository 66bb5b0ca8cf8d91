package nn

import "gokernel/tensor"

// clipOptions have no defaults, and are in a file only if they were given.
var clipOptions = []string{"ClipValue", "ClipNorm"}

// clipped limits the elements of the gradients, and then their joint norm, as the options say.
func (s settings) clipped(gradients vector) vector {
	if limit := s.numbers("ClipValue"); limit != nil {
		gradients = gradients.each(func(_ int, g *tensor.Tensor) *tensor.Tensor {
			return byParts(g, g, func(part, _ *tensor.Tensor) *tensor.Tensor { return part.Clamp(-limit[0], limit[0]) })
		})
	}
	if limit := s.numbers("ClipNorm"); limit != nil {
		// PyTorch adds 1e-6 to the norm, which would shrink small gradients that are within the limit.
		gradients = gradients.times(tensor.Div(limit[0], gradients.dot(gradients).Sqrt()).Minimum(1))
	}
	return gradients
}
