package filetest

import (
	"math/rand/v2"
	"testing"

	"gokernel/internal/files/format"
	"gokernel/internal/files/raw"
)

// RandomPart takes all of each axis, one index, or some.
func RandomPart(random *rand.Rand, shape []int) []format.Span {
	part := make([]format.Span, len(shape))
	for axis, n := range shape {
		part[axis] = format.Span{Count: n, Step: 1}
		if kind := random.IntN(4); n > 0 && kind > 0 {
			start, step := random.IntN(n), []int{1, 1 + random.IntN(3), 1 + random.IntN(n)}[kind-1]
			part[axis] = format.Span{Start: start, Count: 1 + random.IntN((n-1-start)/step+1), Step: step}
		}
	}
	return part
}

// EachOffset visits a part's elements in row-major order.
func EachOffset(part []format.Span, strides []int, visit func(offset int)) {
	var walk func(axis, offset int)
	walk = func(axis, offset int) {
		if axis == len(part) {
			visit(offset)
			return
		}
		for i := range part[axis].Count {
			walk(axis+1, offset+(part[axis].Start+i*part[axis].Step)*strides[axis])
		}
	}
	walk(0, 0)
}

// CheckParts requires that random parts of an array are those of want. It describes the array anew for each.
func CheckParts(t *testing.T, describe func() (format.Stored, error), want Loaded) {
	t.Helper()
	random, size := rand.New(rand.NewPCG(1, 2)), want.DType.Size()
	for range 20 {
		part, cut := RandomPart(random, want.Shape), Loaded{DType: want.DType}
		for _, span := range part {
			cut.Shape = append(cut.Shape, span.Count)
		}
		EachOffset(part, raw.Dense{Shape: want.Shape}.Strided().Strides, func(offset int) {
			cut.Data = append(cut.Data, want.Data[offset*size:][:size]...)
		})
		s, err := describe()
		Must(t, err)
		got, err := DecodeStored(format.Stored{DType: s.DType, Shape: cut.Shape, Decode: func(dst []byte) error { return s.DecodePart(part, dst) }}, nil)
		Must(t, err)
		WantArray(t, got, cut)
	}
}
