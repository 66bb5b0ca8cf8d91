package vector

import (
	"slices"
	"testing"
)

func checkCopies[T comparable](t *testing.T, number func(int) T) {
	t.Helper()
	const side = 40
	src := make([]T, side*side)
	for i := range src {
		src[i] = number(i + 1)
	}
	for rows := 1; rows < side/2; rows++ {
		for columns := 1; columns < side; columns += 1 + rows%3 {
			first, stride := 0, side
			if columns%2 == 0 {
				first, stride = (rows-1)*side, -side
			}
			got, want := make([]T, 4*side*side), make([]T, 4*side*side)
			CopyRows(&got[0], side, &src[first], stride, rows, columns)
			Transpose(&got[side*side], side, &src[first], stride, rows, columns)
			Strided(got[2*side*side:][:rows], &src[first], stride)
			Fill(got[3*side*side:][:columns], src[rows])
			for i := range rows {
				for j := range columns {
					x := src[first+i*stride+j]
					want[i*side+j], want[(side+j)*side+i], want[2*side*side+i], want[3*side*side+j] = x, x, src[first+i*stride], src[rows]
				}
			}
			if !slices.Equal(got, want) {
				t.Fatalf("a copy of %d×%d %T is wrong, with Enabled %v", rows, columns, src[0], Enabled)
			}
		}
	}
}

func TestCopiesWriteTheirElementsAndNoOthers(t *testing.T) {
	defer func() { Enabled = available }()
	for _, Enabled = range []bool{false, available} {
		checkCopies(t, func(i int) uint16 { return uint16(i) })
		checkCopies(t, func(i int) float32 { return float32(i) })
		checkCopies(t, func(i int) complex64 { return complex(float32(i), -float32(i)) })
		checkCopies(t, func(i int) complex128 { return complex(float64(i), -float64(i)) })
	}
}
