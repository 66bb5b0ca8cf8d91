package nn

import "gokernel/tensor"

// A vector has a tensor for each parameter that a step trains. Its scalars are Float64 tensors, so that nothing waits for them.
type vector []*tensor.Tensor

func (v vector) each(f func(i int, t *tensor.Tensor) *tensor.Tensor) vector {
	result := make(vector, len(v))
	for i, t := range v {
		result[i] = f(i, t)
	}
	return result
}

// sum adds up a scalar for each tensor.
func (v vector) sum(f func(i int, t *tensor.Tensor) *tensor.Tensor) *tensor.Tensor {
	terms := v.each(func(i int, t *tensor.Tensor) *tensor.Tensor { return beside(v[0], f(i, t)) })
	return pairwise(terms, func(a, b *tensor.Tensor) *tensor.Tensor { return a.Add(b) })
}

// dot treats a complex number as two real ones. Products of Float32s could overflow or vanish.
func (v vector) dot(w vector) *tensor.Tensor {
	return v.sum(func(i int, t *tensor.Tensor) *tensor.Tensor { return wide(t).Conj().Mul(wide(w[i])).Real().Sum() })
}

func wide(t *tensor.Tensor) *tensor.Tensor {
	if t.DType().IsComplex() {
		return t.To(tensor.Complex128)
	}
	return t.To(tensor.Float64)
}

func (v vector) times(scalar *tensor.Tensor) vector {
	return v.each(func(_ int, t *tensor.Tensor) *tensor.Tensor { return t.Mul(like(t.Real(), scalar)) })
}

func (v vector) plus(w vector) vector {
	return v.each(func(i int, t *tensor.Tensor) *tensor.Tensor { return t.Add(w[i]) })
}

func (v vector) minus(w vector) vector {
	return v.each(func(i int, t *tensor.Tensor) *tensor.Tensor { return t.Sub(w[i]) })
}
