package fft

import (
	"context"

	"gokernel/internal/device/vector"
)

// transformAxes transforms the axes dims of an array whose later axes hold inner elements in all.
// The two slices may be the same.
func transformAxes[F float](ctx context.Context, dst, src []cx[F], dims []int, inner int, inverse bool) {
	for axis := len(dims) - 1; axis >= 0; axis-- {
		if inner == 1 {
			transformRows(ctx, dst, src, dims[axis], inverse)
		} else {
			transformColumns(ctx, dst, src, dims[axis], inner, inverse)
		}
		src = dst
		inner *= dims[axis]
	}
}

// transformRows transforms each run of n adjacent elements.
func transformRows[F float](ctx context.Context, dst, src []cx[F], n int, inverse bool) {
	eachTile(ctx, n, 1, len(src)/n, func(t *tile[F], _, first int) {
		t.loadRows(src[first*n:], n)
		t.transform()
		result, stride := t.result(inverse)
		vector.Transpose(&dst[first*n], n, result, stride, n, t.lanes)
	})
}

// transformColumns transforms the columns of a stack of n×width matrices.
func transformColumns[F float](ctx context.Context, dst, src []cx[F], n, width int, inverse bool) {
	eachTile(ctx, n, len(src)/(n*width), width, func(t *tile[F], matrix, first int) {
		corner := matrix*n*width + first
		vector.CopyRows(&t.data[0], t.lanes, &src[corner], width, n, t.lanes)
		t.transform()
		result, stride := t.result(inverse)
		vector.CopyRows(&dst[corner], width, result, stride, n, t.lanes)
	})
}
