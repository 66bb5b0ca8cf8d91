package cpu

import (
	"context"

	"gokernel/internal/device"
	"gokernel/internal/memory/alloc"
)

// Paste prepares copies into boxes.
func (Backend) Paste(spec device.Paste) (device.Step, error) {
	return step(func(ctx context.Context, l *device.Launch) {
		out := l.Buffers[len(spec.Boxes)]
		for i, box := range spec.Copies(l) {
			rest := array[byte](l.Buffers[i], box.Bytes())
			for plane := 0; plane < box.Planes && ctx.Err() == nil; plane++ {
				for row := range box.Rows {
					at := out + alloc.Address(box.Start+plane*box.PlaneStride+row*box.RowStride)
					rest = rest[copy(array[byte](at, box.Run), rest):]
				}
			}
		}
	})
}
