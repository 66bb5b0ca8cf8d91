package cpu

import (
	"context"
	"iter"
	"runtime"

	"gokernel/internal/device"
	"gokernel/internal/device/parallel"
	"gokernel/internal/device/vector"
	"gokernel/internal/dtype"
)

// workPerCore is the fewest bytes × multiplications that repay using another core.
const workPerCore = 1 << 22

// MatMul prepares a matrix product.
func (Backend) MatMul(spec device.MatMul) (device.Step, error) {
	switch spec.Type {
	case dtype.Float32:
		return multiply[float32, float32](spec)
	case dtype.Float64:
		return multiply[float64, float64](spec)
	case dtype.Complex64:
		return multiply[complex64, float32](spec)
	}
	return multiply[complex128, float64](spec)
}

// multiply gives each task a part of one result. The parts depend on the number of cores, but no sum's order does.
func multiply[E element, F vector.Float](spec device.MatMul) (device.Step, error) {
	m, k, n := spec.M, spec.K, spec.N
	return step(func(ctx context.Context, l *device.Launch) {
		a, b, c := array[E](l.Buffers[0], spec.Batch*m*k), array[E](l.Buffers[1], spec.Batch*k*n), array[E](l.Buffers[2], spec.Batch*m*n)
		cores := max(min(runtime.GOMAXPROCS(0), spec.Batch*max(m, 16)*k*max(n, 16)*spec.Type.Size()/workPerCore), 1)
		height, width := taskShape(spec, cores)
		down, across := divideUp(m, height), divideUp(n, width)
		parallel.Share(ctx, cores, spec.Batch*down*across, func(_ int, tasks iter.Seq[int]) {
			p := newMultiplier[E, F](ctx)
			defer p.release()
			for task := range tasks {
				i, rows, columns := task/(down*across), span{0, m}.part(task%down*height, height), span{0, n}.part(task/down%across*width, width)
				left := dense(a[i*m*k:], m, k, spec.TransposeA).from(rows.start, 0)
				right := dense(b[i*k*n:], k, n, spec.TransposeB).from(0, columns.start)
				result := dense(c[i*m*n:], m, n, false).from(rows.start, columns.start)
				switch {
				case n == 1:
					p.timesVector(result.data[:rows.length], left, right.data[:k])
				case m == 1:
					p.timesVector(result.data[:columns.length], right.transpose(), left.data[:k])
				default:
					p.multiply(result, left, right, rows.length, k, columns.length, false)
				}
			}
		})
	})
}

// taskShape gives the most rows and columns of a task's result. Tall tasks spread the cost of packing
// the right side, and a vector's long ones read the matrix in long runs.
func taskShape(spec device.MatMul, cores int) (height, width int) {
	const longest, shortest = 1536, 48 // the sums of a transposed matrix times a vector fit the panels
	cut := func(length, parts int) int {
		return max(roundUp(divideUp(length, max(parts, divideUp(length, longest))), shortest), shortest)
	}
	switch parts := divideUp(cores, max(spec.Batch, 1)); {
	case spec.N == 1:
		return cut(spec.M, parts), 1
	case spec.M == 1:
		return 1, cut(spec.N, parts)
	}
	width = packedBytes / spec.Type.Size()
	return cut(spec.M, divideUp(4*cores-3, max(spec.Batch*divideUp(spec.N, width), 1))), width
}
