package gpu

import (
	"cmp"
	"slices"

	"gokernel/internal/memory"
	"gokernel/internal/memory/nvml"
)

// Usage reads the device's figures, without opening a context.
func (b *Backend) Usage() memory.Usage {
	usage := memory.Usage{Total: b.device.Memory, Free: b.device.Memory, Open: b.session != nil}
	if usage.Open {
		_ = b.launcher.drain() // which may be measuring a graph; the next step reports any failure
		usage.Context, usage.Libraries = b.contextBytes, max(b.libraryBytes, 0)
	}
	reading, ok := b.read()
	switch {
	case ok:
		usage.Free = reading.Free
		usage.Process, usage.ProcessKnown = reading.Process, reading.Listed || !usage.Open
		usage.Used = reading.Used
		if usage.ProcessKnown {
			usage.Processes = b.others(reading)
		}
	case usage.Open:
		_ = b.do(func() (err error) { // a broken context has nothing free
			usage.Free, err = b.context.FreeMemory()
			return err
		})
		usage.Used = usage.Total - usage.Free
	}
	return usage
}

func (b *Backend) others(reading nvml.Reading) (processes []memory.Process) {
	b.monitor.AddGraphics(&reading)
	for id, bytes := range reading.Others {
		processes = append(processes, memory.Process{ID: id, Bytes: bytes, Foreign: !b.listed && !nvml.SharesIDs()})
	}
	slices.SortFunc(processes, func(a, b memory.Process) int { return cmp.Or(cmp.Compare(b.Bytes, a.Bytes), a.ID-b.ID) })
	return processes
}

func (b *Backend) read() (nvml.Reading, bool) {
	if b.monitor == nil {
		return nvml.Reading{}, false
	}
	reading, err := b.monitor.Read()
	b.listed = b.listed || reading.Listed
	return reading, err == nil
}

// measure runs f, and adds to an account the device memory that f took or gave back.
func (b *Backend) measure(account *int64, f func() error) error {
	before, knownBefore := b.read()
	err := f()
	if after, known := b.read(); known && knownBefore {
		*account += after.GrowthSince(before)
	}
	return err
}
