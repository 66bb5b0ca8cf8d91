package engine

import (
	"fmt"
	"time"
)

// Reset drops every value of the main device, parked or not, and gives the device back. Host copies stay.
func Reset() error {
	mu.Lock()
	defer mu.Unlock()
	if mainDevice == nil {
		return nil
	}
	for _, d := range []*device{mainDevice, parking} {
		for _, v := range d.values() {
			v.fail(ErrDropped)
		}
	}
	mainDevice.allocator.ResetPeak()
	return closeMainDevice()
}

// values lists what is live on a device, and frees what has been collected.
func (d *device) values() (values []*Value) {
	for s := range d.live {
		if v := s.owner.Value(); v != nil {
			values = append(values, v)
		} else {
			s.free()
		}
	}
	return values
}

func closeMainDevice() error {
	emptyCaches()
	clear(plans)
	return mainDevice.backend.Close()
}

// Park moves the main device's values to the host and gives the device back, unless it was used
// within the last idle. Each value returns when it is next needed. If the host lacks room, none moves.
func Park(idle time.Duration) (parked bool, err error) {
	mu.Lock()
	defer mu.Unlock()
	if mainDevice != nil && time.Since(mainDevice.lastUsed) < idle {
		return false, nil
	}
	err = park()
	return err == nil, err
}

func park() error {
	if mainDevice == nil {
		return nil
	}
	collect()
	values := mainDevice.values()
	copies := make([]block, len(values))
	for i, v := range values {
		var err error
		if copies[i], err = parking.filledBlock(v, v.copyTo); err != nil {
			for _, b := range copies {
				parking.free(b)
			}
			emptyCaches()
			return fmt.Errorf("the tensors stay on %s, because they could not all be moved: %w", mainDevice.name, err)
		}
	}
	for i, v := range values {
		parking.give(v, copies[i])
	}
	return closeMainDevice()
}

// unpark brings v back to the main device if it is parked. If there is no room it stays parked.
func (v *Value) unpark() error {
	if v.storage == nil || v.storage.device != parking {
		return nil
	}
	b, err := mainDevice.filledBlock(v, v.copyTo)
	if err != nil {
		return fmt.Errorf("a parked tensor could not come back, and is still safe on the host: %w", err)
	}
	mainDevice.give(v, b)
	parking.allocator.EmptyCache()
	return nil
}

// Select makes "cpu", "cuda" or "cuda:N" the main device. Values are parked, and return on the new one.
func Select(name string) error {
	mu.Lock()
	defer mu.Unlock()
	next, err := openDevice(name)
	if err != nil {
		return err
	}
	if mainDevice != nil {
		if mainDevice.name == next.name {
			return nil
		}
		if err := park(); err != nil {
			return err
		}
		_ = next.allocator.SetLimit(mainDevice.allocator.Stats().Limit) // it holds nothing yet
	}
	mainDevice, mainError = next, nil
	return nil
}
