package cpu

import (
	"context"

	"gokernel/internal/device"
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

func scan[T, Sum int64 | float32 | float64](spec device.Scan) (device.Step, error) {
	return step(func(ctx context.Context, l *device.Launch) {
		size := spec.Length * spec.Inner
		elements, totals := array[T](l.Buffers[0], spec.Outer*size), array[T](l.Buffers[1], spec.Outer*size)
		var sums [512]Sum // of that many neighbouring lines
		for start := 0; start < len(elements); start += size {
			for line := 0; line < spec.Inner && ctx.Err() == nil; line += len(sums) {
				running := sums[:min(len(sums), spec.Inner-line)]
				clear(running)
				for at := start + line; at < start+size; at += spec.Inner {
					for i := range running {
						running[i] += Sum(elements[at+i])
						totals[at+i] = T(running[i])
					}
				}
			}
		}
	})
}
