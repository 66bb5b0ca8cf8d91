package imaging

import "gokernel/tensor"

// inexact converts integers to Float32, before a difference of them could wrap round.
func inexact(x *tensor.Tensor) *tensor.Tensor {
	if d := x.DType(); d == tensor.Float64 || d.IsComplex() {
		return x
	}
	return x.To(tensor.Float32)
}

// precisionOf is the real type with the digits of a float or complex tensor.
func precisionOf(x *tensor.Tensor) tensor.DType {
	if d := x.DType(); d == tensor.Float64 || d == tensor.Complex128 {
		return tensor.Float64
	}
	return tensor.Float32
}

// counted is the Int64s from 0 to n − 1. They are a host copy if like is one, which must not be empty.
func counted(n int, like *tensor.Tensor) *tensor.Tensor {
	return tensor.Int64.OnesLike(like.Flatten().Slice(tensor.At(0))).Broadcast(n).CumSum(0).Sub(1)
}

// correlated slides weights along an axis by some step, for as long as they are wholly inside it.
func correlated(x *tensor.Tensor, axis, step int, weights []float64) *tensor.Tensor {
	starts := x.Shape()[axis] - len(weights) + 1
	return tensor.Scope(func() *tensor.Tensor {
		return repeated(0, len(weights), nil, func(i int, sum *tensor.Tensor) *tensor.Tensor {
			return plus(sum, x.SliceAxis(axis, tensor.Span(i, i+starts).Step(step)).Mul(weights[i]))
		})
	})
}

// plus takes nil for a sum of no terms.
func plus(sum, term *tensor.Tensor) *tensor.Tensor {
	if sum == nil {
		return term
	}
	return sum.Add(term)
}

// repeated is a loop over i, each of whose steps gets the result of the one before. A Scope keeps
// what the Scopes inside it return, so a plain loop would keep every result. Nested by halves, they keep log n.
func repeated(from, to int, x *tensor.Tensor, step func(i int, x *tensor.Tensor) *tensor.Tensor) *tensor.Tensor {
	if from == to {
		return x
	}
	return tensor.Scope(func() *tensor.Tensor {
		if to-from == 1 {
			return step(from, x)
		}
		middle := (from + to) / 2
		return repeated(middle, to, repeated(from, middle, x, step), step)
	})
}
