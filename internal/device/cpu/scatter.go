package cpu

import (
	"context"
	"iter"
	"runtime"

	"gokernel/internal/device"
	"gokernel/internal/device/parallel"
	"gokernel/internal/dtype"
)

// A large sum is cut into parts that each have sums of their own. Their number does not depend on the cores, so the result is repeatable.
const (
	mostParts   = 4
	termsPerSum = 16 // the fewest in a part, on average, that repay clearing and adding its sums
)

// Scatter prepares a sum by offset.
func (Backend) Scatter(spec device.Scatter) (device.Step, error) {
	switch spec.Type {
	case dtype.Float32:
		return scatter(spec, addReals[float32, float64]), nil
	case dtype.Float64:
		return scatter(spec, addReals[float64, float64]), nil
	case dtype.Complex64:
		return scatter(spec, addComplex[complex64]), nil
	case dtype.Complex128:
		return scatter(spec, addComplex[complex128]), nil
	}
	return scatter(spec, addReals[int64, int64]), nil
}

func scatter[T any, Sum int64 | float64 | complex128](spec device.Scatter, add func(sums []Sum, elements []T, offsets []int64)) device.Step {
	parts := min(max(spec.Count/termsPerSum/max(spec.Length, chunkLength), 1), mostParts)
	spare := (parts - 1) * spec.Length // the first part has the result's sums
	return device.Step{WorkBytes: int64(spare * sizeOf[Sum]()), Run: func(ctx context.Context, l *device.Launch) error {
		elements, offsets := array[T](l.Buffers[0], spec.Count), array[int64](l.Buffers[1], spec.Count)
		totals, others := array[Sum](l.Buffers[2], spec.Length), array[Sum](l.Work, spare)
		parallel.Share(ctx, runtime.GOMAXPROCS(0), parts, func(_ int, tasks iter.Seq[int]) {
			for part := range tasks {
				sums, start, end := totals, part*spec.Count/parts, (part+1)*spec.Count/parts
				if part > 0 {
					sums = others[(part-1)*spec.Length:][:spec.Length]
				}
				clear(sums)
				for chunk := range (span{start, end - start}).parts(chunkLength) {
					if ctx.Err() != nil {
						return
					}
					add(sums, elements[chunk.start:chunk.end()], offsets[chunk.start:])
				}
			}
		})
		for ; len(others) > 0 && ctx.Err() == nil; others = others[spec.Length:] {
			for i, x := range others[:spec.Length] {
				totals[i] += x
			}
		}
		return ctx.Err()
	}}
}

func addReals[T, Sum int64 | float32 | float64](sums []Sum, elements []T, offsets []int64) {
	for i, offset := range offsets[:len(elements)] {
		*nearest(sums, offset) += Sum(elements[i])
	}
}

func addComplex[T complex64 | complex128](sums []complex128, elements []T, offsets []int64) {
	for i, offset := range offsets[:len(elements)] {
		*nearest(sums, offset) += complex128(elements[i])
	}
}

func nearest[T any](list []T, offset int64) *T {
	if uint64(offset) < uint64(len(list)) {
		return &list[offset]
	}
	return &list[min(max(int(offset), 0), len(list)-1)]
}
