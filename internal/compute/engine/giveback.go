package engine

import (
	"context"
	"fmt"
	"time"

	"gokernel/internal/device"
	"gokernel/internal/memory"
)

// exclusively does some work once all jobs have ended, and has new ones wait for it. The work runs without the lock.
func (e *Engine) exclusively(interrupt context.Context, work func(context.Context) error) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if err := e.admit(interrupt); err != nil {
		return err
	}
	e.exclusive = true
	e.spill.copies.stop()
	for e.jobs+e.pinning > 0 {
		if err := e.sleep(interrupt); err != nil {
			e.exclusive = false
			e.wake()
			return err
		}
	}
	return e.perform(interrupt, &task{run: work, done: func(error) { e.exclusive = false }}, unpriced)
}

// Reset drops every value of the main device, parked or not, and gives the device back. Host copies stay.
func (e *Engine) Reset(interrupt context.Context) error {
	if e.MainHeap() == nil {
		return nil
	}
	return e.exclusively(interrupt, func(context.Context) error {
		e.mu.Lock()
		for _, v := range append(e.main.values(), e.parking.values()...) {
			v.fail(ErrDropped)
		}
		e.mu.Unlock()
		e.main.heap.ResetPeak()
		return e.closeMainDevice()
	})
}

func (e *Engine) closeMainDevice() error {
	e.emptyCaches()
	e.plans.ForgetLayouts()
	e.forgetFactorisations()
	e.parked.mappings.Clear() // closing unpins them
	return e.main.Do(device.Backend.Close)
}

// Park moves the main device's values to the host and gives the device back, unless it was used
// within the last idle. Each value returns when it is next needed. If the host lacks room, none moves.
func (e *Engine) Park(interrupt context.Context, idle time.Duration) (parked bool, err error) {
	e.mu.Lock()
	inUse := idle > 0 && (e.jobs > 0 || e.main != nil && time.Since(e.main.lastUsed) < idle)
	e.mu.Unlock()
	if inUse {
		return false, nil
	}
	err = e.exclusively(interrupt, e.park)
	return err == nil, err
}

func (e *Engine) park(ctx context.Context) error {
	if e.MainHeap() == nil {
		return nil
	}
	e.collect()
	if err := e.locked(func() error { return e.moveToParking(ctx) }); err != nil {
		e.emptyCaches()
		return fmt.Errorf("the tensors stay on %s, because they could not all be moved: %w", e.main.Name, err)
	}
	return e.closeMainDevice()
}

func (e *Engine) moveToParking(ctx context.Context) (err error) {
	values := e.main.values()
	e.dropBackups()
	copies := make([]memory.Block, len(values))
	for i, v := range values {
		if from, label := v.storage, v.label(); from != nil && err == nil {
			from.pin()
			e.unlocked(func() {
				copies[i], err = e.parking.filled(ctx, reservation{}, v.bytes(), label, from.copier(v.bytes()))
			})
			from.unpin()
		}
	}
	for i, v := range values {
		if err == nil && v.storage != nil { // a goroutine may have released it meanwhile
			e.parking.give(v, copies[i])
		} else {
			e.parking.free(copies[i])
		}
	}
	return err
}

// Select makes "cpu", "cuda", "cuda:N" or "auto" the main device. Values are parked, and return on the new one.
func (e *Engine) Select(interrupt context.Context, name string) error {
	next, err := e.openDevice(name)
	if err != nil {
		return err
	}
	return e.exclusively(interrupt, func(ctx context.Context) error {
		if current, _ := e.MainDevice(); current == next.Name {
			return nil
		}
		if err := e.park(ctx); err != nil {
			return err
		}
		if old := e.MainHeap(); old != nil {
			_ = next.heap.SetLimit(old.Stats().Limit) // it holds nothing yet
		}
		e.mu.Lock()
		defer e.mu.Unlock()
		e.main, e.mainError = next, nil
		return nil
	})
}
