package engine

import (
	"gokernel/internal/alloc"
	"gokernel/internal/backend"
)

// withDevice runs f on the main device, or returns why there is none.
func withDevice[T any](f func(*device) T) (result T, err error) {
	mu.Lock()
	defer mu.Unlock()
	d, err := deviceFor(false)
	if err != nil {
		return result, err
	}
	return f(d), nil
}

// Stats gives the main device's allocator figures.
func Stats() (alloc.Stats, error) {
	return withDevice(func(d *device) alloc.Stats { return d.allocator.Stats() })
}

// Report is everything that is known of the main device's memory at one moment.
type Report struct {
	Device, Model string
	alloc.Stats
	backend.Usage
	Host int64 // allocated to host copies
}

// Describe reports on the main device, without opening it.
func Describe() (Report, error) {
	return withDevice(func(d *device) Report {
		return Report{
			Device: d.name, Model: d.backend.Model(),
			Stats: d.allocator.Stats(), Usage: d.backend.Usage(),
			Host: hostDevice.allocator.Stats().Allocated,
		}
	})
}

// ResetPeak starts a new peak from what is allocated now.
func ResetPeak() {
	mu.Lock()
	defer mu.Unlock()
	for _, d := range openDevices() {
		d.allocator.ResetPeak()
	}
}

// SetLimit caps the main device's reserved bytes; 0 lifts the cap.
func SetLimit(bytes int64) error {
	mu.Lock()
	defer mu.Unlock()
	d, err := deviceFor(false)
	if err != nil {
		return err
	}
	collect()
	return d.allocator.SetLimit(bytes)
}

// EmptyCache gives back the memory that no value uses.
func EmptyCache() {
	mu.Lock()
	defer mu.Unlock()
	emptyCaches()
}

func emptyCaches() {
	for _, d := range openDevices() {
		d.allocator.EmptyCache()
	}
}

// ReleaseLibraries gives back the memory of FFT plans and cuBLAS, which are slow to make again.
func ReleaseLibraries() {
	mu.Lock()
	defer mu.Unlock()
	for _, d := range openDevices() {
		d.backend.ReleaseLibraries()
	}
}

// Reset drops every value on the main device, and gives the device back. Host copies stay.
func Reset() error {
	mu.Lock()
	defer mu.Unlock()
	d := mainDevice
	if d == nil {
		return nil
	}
	for s := range d.live {
		if owner := s.owner.Value(); owner != nil {
			owner.fail(ErrDropped)
		} else {
			s.free()
		}
	}
	emptyCaches()
	d.allocator.ResetPeak()
	return d.backend.Close()
}
