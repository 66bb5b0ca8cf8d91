package tensor_test

import (
	"math"
	"testing"

	"gokernel/tensor"
)

func TestTheGradientOfAProductIsRightAtZeros(t *testing.T) {
	inf := math.Inf(1)
	ofRows := func(x T) T { return gradientOf(func(x T) T { return x.Prod(1).Sum() }, x) }
	x := tensor.FromSlice([][]float64{{2, 3, 4}, {2, 0, 4}, {0, 3, 0}, {inf, 2, 3}, {0x1p-600, 0x1p-600, 1}})
	assertValues(t, ofRows(x), tensor.Float64, 12, 8, 6, 0, 8, 0, 0, 0, 0, 6, inf, inf, 0x1p-600, 0x1p-600, 0)
	assertValues(t, gradientOf(func(x T) T { return ofRows(x).Sum() }, x.Slice(tensor.Span(0, 3))), tensor.Float64, 7, 6, 5, 4, 6, 2, 3, 0, 3)
	assertValues(t, ofRows(tensor.Zeros(2, 1)), tensor.Float32, 1, 1)
	assertValues(t, gradientOf(func(x T) T { return x.Prod() }, tensor.Ones(100_001).WithSlice(0, tensor.At(-1))).Slice(tensor.From(-2)), tensor.Float32, 0, 1)
	for _, isComplex := range []bool{false, true} {
		assertGradients(t, ofOne(func(x T) T { return x.Prod(0, 2).Add(x.Prod()) }), other(isComplex, 3, 2, 3))
	}
}

func TestProductsAreWideAndStartAtOne(t *testing.T) {
	assertValues(t, tensor.FromSlice([]float32{0x1p100, 0x1p100, 0x1p100, 0x1p-100, 0x1p-100, 0x1p-100}).Prod(), tensor.Float32, 1)
	assertValues(t, tensor.Uint8.Full(200, 3).Prod(), tensor.Int64, 8e6)
	assertValues(t, tensor.Zeros(2, 0).Prod(1), tensor.Float32, 1, 1)
	assertValues(t, tensor.Full(-1, 3, 100_001).Prod(1), tensor.Float32, -1, -1, -1)
}

func TestEinsumRefusesMisuse(t *testing.T) {
	x := tensor.Zeros(2, 3)
	for subscripts, message := range map[string]string{
		"ij":          "is for 1 operands, and got 2",
		"ijk,ij":      `"ijk" names 3 axes, and Float32[2 3] has 2`,
		"i,ij":        `"i" names 1 axes`,
		"ij,jk":       "axis 'j' has length 2 in Float32[2 3], and 3 in an earlier operand",
		"ii,ij":       "the axes 'i' of Float32[2 3] have different lengths",
		"ij,ij->ii":   "has 'i' twice",
		"ij,ij->k":    "no operand has it",
		"i1,ij":       "stray '1'",
		"..i,ij":      "stray '.'",
		"ij,ij->i->j": "stray '-'",
		"...i,...i->": `needs a "..." too`,
		"...i,j...":   `axis "..." has length 3`,
	} {
		assertMisuse(t, message, func() { tensor.Einsum(subscripts, x, x) })
	}
}

func TestEinsumStoresNoProductOfItsOperands(t *testing.T) {
	const bytes = 256 * 256 * 4
	x := tensor.Rand(256, 256).CPU().GPU()
	for _, subscripts := range []string{"ij,kj->ik", "ij,ij->i", "ij,kl->il"} {
		if peak := peakOf(t, func() { tensor.Einsum(subscripts, x, x).Sum().Item() }); peak > 8*bytes {
			t.Errorf("%s took %d bytes", subscripts, peak)
		}
	}
}
