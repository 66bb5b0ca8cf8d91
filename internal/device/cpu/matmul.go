package cpu

import (
	"context"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"

	"gokernel/internal/device"
	"gokernel/internal/dtype"
)

// A product is cut into tiles, between which it can be stopped. The cuts do not depend on the number of
// cores, so neither does the result, and they fall between the blocks that gonum works in.
const (
	gonumBlock = 64
	// tileWork is the most bytes × multiplications in a tile. It takes about 50 ms of one core.
	tileWork = 1 << 30
	// shortestRow is the length of row below which gonum gets no quicker.
	shortestRow = 32
)

// MatMul prepares a matrix product.
func (Backend) MatMul(spec device.MatMul) (device.Step, error) {
	var impl gonum.Implementation
	switch spec.Type {
	case dtype.Float32:
		return multiply(spec, impl.Sgemm)
	case dtype.Float64:
		return multiply(spec, impl.Dgemm)
	case dtype.Complex64:
		return multiply(spec, impl.Cgemm)
	}
	return multiply(spec, impl.Zgemm)
}

type gemm[T any] = func(tA, tB blas.Transpose, m, n, k int, alpha T, a []T, lda int, b []T, ldb int, beta T, c []T, ldc int)

func multiply[T float32 | float64 | complex64 | complex128](spec device.MatMul, product gemm[T]) (device.Step, error) {
	m, k, n := spec.M, spec.K, spec.N
	left, right := newLayout(spec.TransposeA, m, k), newLayout(spec.TransposeB, k, n)
	return step(func(ctx context.Context, l *device.Launch) {
		a, b, c := array[T](l.Buffers[0], spec.Batch*m*k), array[T](l.Buffers[1], spec.Batch*k*n), array[T](l.Buffers[2], spec.Batch*m*n)
		for i := 0; i < spec.Batch && ctx.Err() == nil; i++ {
			tile{span{0, m}, span{0, k}, span{0, n}}.each(ctx, tileWork/spec.Type.Size(), func(t tile) {
				var kept T // of what the result has so far
				if t.inner.start > 0 {
					kept = 1
				}
				product(left.order, right.order, t.rows.length, t.columns.length, t.inner.length, 1,
					a[i*m*k+left.offset(t.rows, t.inner):], left.stride, b[i*k*n+right.offset(t.inner, t.columns):], right.stride,
					kept, c[i*m*n+t.rows.start*n+t.columns.start:], n)
			})
		}
	})
}

// A tile is part of a product: some of its rows and columns, and some terms of their sums.
type tile struct{ rows, inner, columns span }

// each halves a tile until it has few enough multiplications. Sums are cut last, so that all cores have blocks to work on.
func (t tile) each(ctx context.Context, most int, visit func(tile)) {
	if ctx.Err() != nil {
		return
	}
	if t.rows.length*t.inner.length <= most/max(t.columns.length, shortestRow) {
		visit(t)
		return
	}
	first, second := t, t
	switch longest := max(t.rows.length, t.columns.length); {
	case longest < 16*gonumBlock && t.inner.length >= 2*gonumBlock:
		first.inner, second.inner = t.inner.halves()
	case longest == t.rows.length:
		first.rows, second.rows = t.rows.halves()
	default:
		first.columns, second.columns = t.columns.halves()
	}
	first.each(ctx, most, visit)
	second.each(ctx, most, visit)
}

func (s span) halves() (first, second span) {
	half := divideUp(s.length/2, gonumBlock) * gonumBlock
	return s.part(0, half), s.part(half, s.length)
}

// A layout is how one side of a product lies in memory.
type layout struct {
	order  blas.Transpose
	stride int
}

func newLayout(transposed bool, rows, columns int) layout {
	if transposed {
		return layout{blas.Trans, rows}
	}
	return layout{blas.NoTrans, columns}
}

func (l layout) offset(rows, columns span) int {
	if l.order == blas.Trans {
		return columns.start*l.stride + rows.start
	}
	return rows.start*l.stride + columns.start
}
