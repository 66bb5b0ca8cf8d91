package engine

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	backend "gokernel/internal/device"
	"gokernel/internal/device/cpu"
	"gokernel/internal/device/cuda"
	"gokernel/internal/device/gpu"
	"gokernel/internal/memory/alloc"
	"gokernel/internal/units"
)

// A device is a back end and the memory that values hold on it.
type device struct {
	name      string
	memory    Memory
	backend   backend.Backend
	allocator *alloc.Allocator
	live      map[*storage]struct{}
	byOrigin  map[Origin]int64 // all allocated bytes
	floor     level            // the least that was live since the last collection
	needed    int64            // the most bytes that a collection has left, in this cell
	lastUsed  time.Time
	profile   *Profile
	tally     *tally // nil unless it is a rehearsal's stand-in
}

func newDevice(name string, memory Memory, b backend.Backend) *device {
	return &device{
		name: name, memory: memory, backend: b, allocator: alloc.New(b),
		live: map[*storage]struct{}{}, byOrigin: map[Origin]int64{},
	}
}

var (
	// hostDevice holds the copies that Tensor.CPU makes, apart from the main device even if that is the CPU too.
	hostDevice = newDevice("host", OnHost, cpu.Backend{})
	// parking holds the main device's values while that is given back.
	parking = newDevice("host", Parked, cpu.Backend{})

	// The main device is chosen when it is first needed.
	mainDevice *device
	mainError  error
)

func deviceFor(host bool) (*device, error) {
	if host {
		return hostDevice, nil
	}
	if mainDevice == nil && mainError == nil {
		mainDevice, mainError = openDevice(os.Getenv("GOKERNEL_DEVICE"))
	}
	return mainDevice, mainError
}

// allDevices lists the devices that may hold memory.
func allDevices() []*device {
	if mainDevice == nil {
		return []*device{hostDevice, parking}
	}
	return []*device{hostDevice, parking, mainDevice}
}

func openDevice(name string) (*device, error) {
	b, err := chooseBackend(name)
	if err != nil {
		return nil, err
	}
	d := newDevice(b.Name(), OnDevice, b)
	if text := os.Getenv("GOKERNEL_MEMLIMIT"); text != "" {
		limit, err := units.ParseLimit(text, b.Usage().Total)
		if err == nil {
			err = d.allocator.SetLimit(limit)
		}
		if err != nil {
			return nil, fmt.Errorf("GOKERNEL_MEMLIMIT: %w", err)
		}
	}
	return d, nil
}

// chooseBackend takes the CPU unasked only if there is no GPU at all. One that is there but unusable is an error.
func chooseBackend(name string) (backend.Backend, error) {
	if name == "cpu" {
		return cpu.Backend{}, nil
	}
	var ordinal uint64
	if name != "" && name != "cuda" {
		digits, isCUDA := strings.CutPrefix(name, "cuda:")
		var err error
		if ordinal, err = strconv.ParseUint(digits, 10, 16); err != nil || !isCUDA {
			return nil, fmt.Errorf("%q is not a device: write cpu, cuda or cuda:N", name)
		}
	}
	b, err := gpu.New(int(ordinal))
	switch {
	case err == nil:
		b.WarmUp()
		return b, nil
	case name == "" && errors.Is(err, cuda.ErrNoDevice):
		return cpu.Backend{}, nil
	}
	return nil, fmt.Errorf("the GPU cannot be used: %w. To work without it, run %%device cpu or set GOKERNEL_DEVICE=cpu", err)
}
