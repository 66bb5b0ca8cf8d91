package engine

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"gokernel/internal/device"
	"gokernel/internal/device/cpu"
	"gokernel/internal/device/cuda"
	"gokernel/internal/device/gpu"
	"gokernel/internal/memory"
	"gokernel/internal/units"
)

// A deviceState is a device and the memory that an engine's values hold on it.
type deviceState struct {
	*device.Executor
	engine *Engine
	heap   *memory.Heap
	tally  *memory.Tally // nil outside an estimate

	// The engine's lock guards these.
	live      []*storage // in no order
	liveBytes int64
	pacer     memory.Pacer
	lastUsed  time.Time
	// factorisations are the steps that have run since the device was opened.
	factorisations map[device.Factorisation]device.Step
}

func (e *Engine) newDevice(name string, location memory.Location, b device.Backend) *deviceState {
	d := &deviceState{Executor: device.NewExecutor(b), engine: e}
	d.heap = memory.NewHeap(name, location, d.Executor, d.reclaim)
	return d
}

// mainDevice chooses the device if none has been. That may start the driver, so it unlocks the engine meanwhile.
func (e *Engine) mainDevice() (*deviceState, error) {
	if e.main == nil && e.mainError == nil {
		e.unlocked(func() { e.choose.Do(e.chooseDevice) })
	}
	return e.main, e.mainError
}

func (e *Engine) chooseDevice() {
	d, err := e.openDevice(os.Getenv("GOKERNEL_DEVICE"))
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.main == nil { // or Select has been quicker
		e.main, e.mainError = d, err
	}
}

// devices lists those that may hold memory.
func (e *Engine) devices() []*deviceState {
	all := [...]*deviceState{e.host, e.parking, e.main}
	if e.main == nil {
		return all[:2]
	}
	return all[:]
}

func (e *Engine) openDevice(name string) (*deviceState, error) {
	if name == "auto" {
		name = e.roomiestGPU()
	}
	b, err := chooseBackend(name)
	if err != nil {
		return nil, err
	}
	if _, err := e.SpillPolicy(); err != nil {
		return nil, err
	}
	d := e.newDevice(b.Traits().Name, memory.OnDevice, b)
	if text := os.Getenv("GOKERNEL_MEMLIMIT"); text != "" {
		limit, err := units.ParseLimit(text, d.Usage().Total)
		if err == nil {
			err = d.heap.SetLimit(limit)
		}
		if err != nil {
			return nil, fmt.Errorf("GOKERNEL_MEMLIMIT: %w", err)
		}
	}
	return d, nil
}

// roomiestGPU returns "" if no GPU can be listed, which leaves the choice, or the error, to chooseBackend.
func (e *Engine) roomiestGPU() string {
	gpus, err := gpu.List()
	if err != nil {
		return ""
	}
	current, _ := e.MainDevice()
	reports := make([]memory.Report, len(gpus))
	for i, b := range gpus {
		reports[i] = memory.Report{Usage: b.Usage()}
		if b.Name() == current {
			reports[i], _ = e.Describe() // it has been chosen
		}
	}
	return gpus[memory.Roomiest(reports)].Name()
}

// chooseBackend takes the CPU unasked only if there is no GPU at all. One that is there but unusable is an error.
func chooseBackend(name string) (device.Backend, error) {
	if name == "cpu" {
		return cpu.Backend{}, nil
	}
	var ordinal uint64
	if name != "" && name != "cuda" {
		digits, isCUDA := strings.CutPrefix(name, "cuda:")
		var err error
		if ordinal, err = strconv.ParseUint(digits, 10, 16); err != nil || !isCUDA {
			return nil, fmt.Errorf("%q is not a device: write cpu, cuda or cuda:N, or auto for the GPU with the most free memory", name)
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
