package cpu

import (
	"context"

	"gokernel/internal/device"
	"gokernel/internal/dtype"
)

// Scatter prepares a sum by offset. It runs on one core, which makes it repeatable.
func (Backend) Scatter(spec device.Scatter) (device.Step, error) {
	switch spec.Type {
	case dtype.Float32:
		return scatter(spec, addReals[float32, float64])
	case dtype.Float64:
		return scatter(spec, addReals[float64, float64])
	case dtype.Complex64:
		return scatter(spec, addComplex[complex64])
	case dtype.Complex128:
		return scatter(spec, addComplex[complex128])
	}
	return scatter(spec, addReals[int64, int64])
}

func scatter[T, Sum any](spec device.Scatter, add func(sums []Sum, elements []T, offsets []int64)) (device.Step, error) {
	return step(func(ctx context.Context, l *device.Launch) {
		elements, offsets, sums := array[T](l.Buffers[0], spec.Count), array[int64](l.Buffers[1], spec.Count), array[Sum](l.Buffers[2], spec.Length)
		clear(sums)
		for chunk := range (span{0, spec.Count}).parts(chunkLength) {
			if ctx.Err() != nil {
				return
			}
			add(sums, elements[chunk.start:chunk.end()], offsets[chunk.start:])
		}
	})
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
