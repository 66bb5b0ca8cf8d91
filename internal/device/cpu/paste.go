package cpu

import (
	"gokernel/internal/device"
	"gokernel/internal/memory/alloc"
)

// Paste prepares copies into boxes.
func (Backend) Paste(boxes device.Paste) (device.Step, error) {
	return step(func(buffers []alloc.Address) {
		out := buffers[len(boxes)]
		for i, box := range boxes {
			if buffers[i] == out {
				continue
			}
			rest := array[byte](buffers[i], box.Bytes())
			for plane := range box.Planes {
				for row := range box.Rows {
					at := out + alloc.Address(box.Start+plane*box.PlaneStride+row*box.RowStride)
					rest = rest[copy(array[byte](at, box.Run), rest):]
				}
			}
		}
	})
}
