package cpu

import (
	"context"
	"iter"
	"runtime"

	"gokernel/internal/device"
	"gokernel/internal/device/parallel"
	"gokernel/internal/dtype"
)

// Scan prepares running totals.
func (Backend) Scan(spec device.Scan) (device.Step, error) {
	switch spec.Type {
	case dtype.Float32:
		return scan[float32, float64](spec)
	case dtype.Float64:
		return scan[float64, float64](spec)
	case dtype.Complex64: // the parts are two lines side by side
		spec.Inner *= 2
		return scan[float32, float64](spec)
	case dtype.Complex128:
		spec.Inner *= 2
		return scan[float64, float64](spec)
	}
	return scan[int64, int64](spec)
}

// neighbours is how many lines that lie side by side are summed together.
const neighbours = 1024

// scan gives each task whole lines, so no sum's order depends on the number of cores.
func scan[T, Sum int64 | float32 | float64](spec device.Scan) (device.Step, error) {
	size, strips := spec.Length*spec.Inner, divideUp(spec.Inner, neighbours)
	matricesPerTask := max(chunkLength/max(size, 1), 1)
	return step(func(ctx context.Context, l *device.Launch) {
		elements, totals := array[T](l.Buffers[0], spec.Outer*size), array[T](l.Buffers[1], spec.Outer*size)
		cores := min(runtime.GOMAXPROCS(0), len(elements)/instructionsPerCore)
		parallel.Share(ctx, cores, divideUp(spec.Outer, matricesPerTask)*strips, func(_ int, tasks iter.Seq[int]) {
			var sums [neighbours]Sum
			for task := range tasks {
				matrices, lines := span{0, spec.Outer}.part(task/strips*matricesPerTask, matricesPerTask), span{0, spec.Inner}.part(task%strips*neighbours, neighbours)
				for start := matrices.start * size; start < matrices.end()*size; start += size {
					scanLines(totals[start+lines.start:start+size], elements[start+lines.start:start+size], sums[:lines.length], spec.Inner)
				}
			}
		})
	})
}

// scanLines takes a line for each of the sums. A line's elements are a stride apart.
func scanLines[T, Sum int64 | float32 | float64](totals, elements []T, sums []Sum, stride int) {
	if stride == 1 { // the one sum stays in a register
		var sum Sum
		for i, x := range elements {
			sum += Sum(x)
			totals[i] = T(sum)
		}
		return
	}
	clear(sums)
	for at := 0; at < len(elements); at += stride {
		row := totals[at:][:len(sums)]
		for i, x := range elements[at:][:len(sums)] {
			sums[i] += Sum(x)
			row[i] = T(sums[i])
		}
	}
}
