package engine

import (
	"context"
	"sync"

	"gokernel/internal/device"
	"gokernel/internal/device/cpu"
	"gokernel/internal/memory/alloc"
)

// parkingBackend is the host memory of parked values. A GPU may have pinned some of it.
type parkingBackend struct {
	cpu.Backend
	mappings sync.Map // a *mapping by address, for those that a value has been dropped to since the device was opened
}

type mapping struct {
	device *device.Executor
	drops  int // guarded by the engine's lock
}

func (p *parkingBackend) Unmap(address alloc.Address, bytes int64) {
	if m, used := p.mappings.LoadAndDelete(address); used {
		m.(*mapping).device.Unpin(address)
	}
	p.Backend.Unmap(address, bytes)
}

// pinIfReused follows the dropping of a value. The second time that one waits in the same mapping, as a
// part of a data set or of each step's tape does, the GPU pins that in the background.
func (e *Engine) pinIfReused(parked *storage) {
	d, b := e.main, parked.block
	if d.OnHost || e.fork != nil || alloc.Share(b.Bytes) != alloc.Footprint(b.Bytes) {
		return
	}
	entry, _ := e.parked.mappings.LoadOrStore(b.Address, &mapping{device: d.Executor})
	m := entry.(*mapping)
	m.drops++
	if m.drops != 2 {
		return
	}
	parked.pin()
	e.inBackground(func(context.Context) {
		d.Pin(hostBytes(b.Address, alloc.Footprint(b.Bytes)))
		e.mu.Lock()
		defer e.mu.Unlock()
		parked.unpin()
	})
}
