package fft

import "context"

// transformAxes transforms the axes dims of an array whose later axes hold inner elements in all.
// The two slices may be the same.
func transformAxes[F float](ctx context.Context, dst, src []cx[F], dims []int, inner int, inverse bool) {
	// The inverse is the conjugate of the forward transform of the conjugate.
	imagSign := F(1)
	if inverse {
		imagSign = -1
	}
	for axis := len(dims) - 1; axis >= 0; axis-- {
		if inner == 1 {
			transformRows(ctx, dst, src, dims[axis], imagSign)
		} else {
			transformColumns(ctx, dst, src, dims[axis], inner, imagSign)
		}
		src = dst
		inner *= dims[axis]
	}
}

// transformRows transforms each run of n adjacent elements.
func transformRows[F float](ctx context.Context, dst, src []cx[F], n int, imagSign F) {
	eachTile(ctx, n, 1, len(src)/n, func(t *tile[F], _, first int) {
		t.loadRows(src[first*n:], imagSign)
		t.transform()
		t.storeRows(dst[first*n:], imagSign)
	})
}

// transformColumns transforms the columns of a stack of n×width matrices.
func transformColumns[F float](ctx context.Context, dst, src []cx[F], n, width int, imagSign F) {
	eachTile(ctx, n, len(src)/(n*width), width, func(t *tile[F], matrix, first int) {
		corner := matrix*n*width + first
		copyMatrix(t.data, t.lanes, src[corner:], width, n, t.lanes, imagSign)
		t.transform()
		copyMatrix(dst[corner:], width, t.data, t.lanes, n, t.lanes, imagSign)
	})
}

func copyMatrix[F float](dst []cx[F], dstStride int, src []cx[F], srcStride, rows, cols int, imagSign F) {
	for i := range rows {
		to, from := dst[i*dstStride:][:cols], src[i*srcStride:][:cols]
		if imagSign > 0 {
			copy(to, from)
			continue
		}
		for j, z := range from {
			to[j] = z.conj()
		}
	}
}
