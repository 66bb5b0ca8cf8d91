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
		return scatter(spec, func(x float32) float64 { return float64(x) })
	case dtype.Float64:
		return scatter(spec, func(x float64) float64 { return x })
	case dtype.Complex64:
		return scatter(spec, func(z complex64) complex128 { return complex128(z) })
	case dtype.Complex128:
		return scatter(spec, func(z complex128) complex128 { return z })
	}
	return scatter(spec, func(n int64) int64 { return n })
}

func scatter[T any, Sum int64 | float64 | complex128](spec device.Scatter, widen func(T) Sum) (device.Step, error) {
	return step(func(ctx context.Context, l *device.Launch) {
		elements, sums := array[T](l.Buffers[0], spec.Count), array[Sum](l.Buffers[2], spec.Length)
		clear(sums)
		for i, offset := range array[int64](l.Buffers[1], spec.Count) {
			if i%taskLength == 0 && ctx.Err() != nil {
				return
			}
			sums[min(max(int(offset), 0), spec.Length-1)] += widen(elements[i])
		}
	})
}
