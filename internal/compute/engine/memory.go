package engine

import (
	"maps"

	backend "gokernel/internal/device"
	"gokernel/internal/memory/alloc"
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

// StatsIfOpen is Stats for callers that should not be the ones to start the driver. It reports false, with zero figures, if nothing has.
func StatsIfOpen() (alloc.Stats, bool) {
	mu.Lock()
	defer mu.Unlock()
	if mainDevice == nil {
		return alloc.Stats{}, false
	}
	return mainDevice.allocator.Stats(), true
}

// LiveBytes is what all values take, wherever they are.
func LiveBytes() (bytes int64) {
	mu.Lock()
	defer mu.Unlock()
	for _, d := range allDevices() {
		bytes += d.level().bytes
	}
	return bytes
}

// Report is everything that is known of the main device's memory at one moment.
type Report struct {
	Device, Model string
	alloc.Stats
	backend.Usage
	Host, Parked int64 // allocated to host copies, and to values that wait on the host
}

// Describe reports on the main device, without opening it.
func Describe() (Report, error) {
	return withDevice(func(d *device) Report {
		return Report{
			Device: d.name, Model: d.backend.Model(),
			Stats: d.allocator.Stats(), Usage: d.backend.Usage(),
			Host: hostDevice.level().bytes, Parked: parking.level().bytes,
		}
	})
}

// ResetPeak starts a new peak from what is allocated now.
func ResetPeak() {
	mu.Lock()
	defer mu.Unlock()
	for _, d := range allDevices() {
		d.allocator.ResetPeak()
		d.needed = 0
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
	forgetShrunkPlans()
	return d.allocator.SetLimit(bytes)
}

// EmptyCache gives back the memory that no value uses.
func EmptyCache() {
	mu.Lock()
	defer mu.Unlock()
	emptyCaches()
	forgetShrunkPlans()
}

func emptyCaches() {
	for _, d := range allDevices() {
		d.allocator.EmptyCache()
	}
}

// ReleaseUnused gives back all that no reachable value needs: garbage, the cache, and also FFT plans
// and cuBLAS's memory, which are slow to make again.
func ReleaseUnused() {
	mu.Lock()
	defer mu.Unlock()
	collect()
	emptyCaches()
	clear(plans)
	for _, d := range allDevices() {
		d.backend.ReleaseLibraries()
	}
}

// ByOrigin gives the main device's allocated bytes by the line that made them.
func ByOrigin() map[Origin]int64 {
	byOrigin, _ := withDevice(func(d *device) map[Origin]int64 { return maps.Clone(d.byOrigin) })
	return byOrigin
}

// Available is how much more tensors could take: what is free on the device or cached, within the limit.
func (r Report) Available() int64 {
	available := r.Free + r.Cached
	if r.Limit > 0 {
		available = min(available, r.Limit-r.Reserved+r.Cached)
	}
	return available
}
