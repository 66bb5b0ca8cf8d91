package engine

import (
	"context"
	"errors"
	"slices"

	"gokernel/internal/device"
	"gokernel/internal/memory"
	"gokernel/internal/memory/alloc"
)

// chosenDevice is mainDevice for a caller without the lock.
func (e *Engine) chosenDevice() (*deviceState, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.mainDevice()
}

// openDevices is devices for a caller without the lock.
func (e *Engine) openDevices() []*deviceState {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Clone(e.devices())
}

// Heap is the main device's heap, or else why there is no such device.
func (e *Engine) Heap() (*memory.Heap, error) {
	d, err := e.chosenDevice()
	if err != nil {
		return nil, err
	}
	return d.heap, nil
}

// MainHeap is Heap for callers that should not be the ones to start the driver. It is nil if nothing has.
func (e *Engine) MainHeap() *memory.Heap {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.main == nil {
		return nil
	}
	return e.main.heap
}

// Kept is what the main device's values take, whether they are on it or parked. It leaves out copies and work areas.
func (e *Engine) Kept() int64 {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.main == nil {
		return 0
	}
	return e.main.liveBytes + e.parking.liveBytes
}

// KeptByOrigin breaks Kept down by the lines that made the values.
func (e *Engine) KeptByOrigin() map[memory.Origin]int64 {
	e.mu.Lock()
	defer e.mu.Unlock()
	kept := map[memory.Origin]int64{}
	for _, d := range e.devices()[1:] { // all but the host
		for _, s := range d.live {
			kept[s.block.Origin] += s.block.Bytes
		}
	}
	return kept
}

// Stats gives the main device's allocator figures.
func (e *Engine) Stats() (alloc.Stats, error) {
	heap, err := e.Heap()
	return heap.Stats(), err
}

// MainDevice names the main device and gives its allocated bytes. It is quick, and reports "" if nothing has chosen one.
func (e *Engine) MainDevice() (name string, allocated int64) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.main == nil {
		return "", 0
	}
	return e.main.Name, e.main.heap.Stats().Allocated
}

// LiveBytes is what all values take, wherever they are.
func (e *Engine) LiveBytes() (bytes int64) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, d := range e.devices() {
		bytes += d.heap.Stats().Allocated
	}
	return bytes - e.spill.backupBytes
}

// Describe reports on the main device, without opening it.
func (e *Engine) Describe() (memory.Report, error) {
	d, err := e.chosenDevice()
	if err != nil {
		return memory.Report{}, err
	}
	usage := d.Usage()
	e.mu.Lock()
	defer e.mu.Unlock()
	return memory.Report{
		Device: d.Name, Model: d.Model, Usage: usage, Stats: d.heap.Stats(), Spill: e.spill.policy,
		Host: e.host.heap.Stats().Allocated, Parked: e.parking.liveBytes, Backups: e.spill.backupBytes,
		Spilled: e.spill.out + e.spill.traffic.Out, Fetched: e.spill.in + e.spill.traffic.In,
	}, nil
}

// ResetPeak starts a new peak from what is allocated now.
func (e *Engine) ResetPeak() {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, d := range e.devices() {
		d.heap.ResetPeak()
		d.pacer.ForgetNeeds()
	}
}

// SetLimit caps the main device's reserved bytes; 0 lifts the cap. If the policy allows, values spill to get under it.
func (e *Engine) SetLimit(bytes int64) error {
	p := currentPool()
	err := e.SetLimitUnless(p.context(), bytes)
	if errors.Is(err, ErrInterrupted) {
		p.Poll()
	}
	return err
}

// SetLimitUnless is SetLimit that gives up spilling at an interrupt.
func (e *Engine) SetLimitUnless(interrupt context.Context, bytes int64) error {
	heap, err := e.Heap()
	if err != nil {
		return err
	}
	e.collect()
	e.plans.ForgetFrugal()
	err = heap.SetLimit(bytes)
	if policy, _ := e.SpillPolicy(); err != nil && policy.Mode == memory.SpillOn {
		return e.shrinkTo(interrupt, bytes)
	}
	return err
}

// EmptyCache gives back the memory that no value uses.
func (e *Engine) EmptyCache() {
	e.mu.Lock()
	e.dropBackups()
	e.mu.Unlock()
	e.emptyCaches()
	e.plans.ForgetFrugal()
}

func (e *Engine) emptyCaches() {
	for _, d := range e.openDevices() {
		d.heap.EmptyCache()
	}
}

// ReleaseUnused gives back all that no reachable value needs: garbage, the cache, and also FFT plans
// and cuBLAS's memory, which are slow to make again.
func (e *Engine) ReleaseUnused() {
	e.collect()
	e.EmptyCache()
	e.plans.ForgetLayouts()
	for _, d := range e.openDevices() {
		d.With(device.Backend.ReleaseLibraries)
	}
}

// Wait returns when the main device has finished the work that has been queued.
func (e *Engine) Wait() error {
	for _, d := range e.openDevices() {
		if err := d.Wait(); err != nil {
			return err
		}
	}
	return nil
}

// Busy reports whether work that an interrupt could not stop is still under way.
func (e *Engine) Busy() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.leftOver > 0
}
