package shapes

import (
	"gokernel/internal/device"
	"gokernel/internal/device/gpu"
)

// Sort has the work area that the real back end gives it.
func (b *Backend) Sort(spec device.Sort) (device.Step, error) {
	if b.gpu != nil {
		return step(gpu.SortWork(spec))
	}
	prepared, err := b.actual.Prepare(spec)
	if err != nil {
		return device.Step{}, err
	}
	return step(prepared.WorkBytes)
}
