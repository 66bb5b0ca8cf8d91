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
	pinnedBy sync.Map // an executor for each pinned mapping's address
}

func (p *parkingBackend) Unmap(address alloc.Address, bytes int64) {
	if x, pinned := p.pinnedBy.LoadAndDelete(address); pinned {
		x.(*device.Executor).Unpin(address)
	}
	p.Backend.Unmap(address, bytes)
}

// pinOnHost has the GPU pin the memory of a value that goes back and forth, if that is a mapping of its own.
func (e *Engine) pinOnHost(parked *storage) {
	d, b := e.main, parked.block
	if d.OnHost || e.fork != nil || parked.hostPinned || alloc.Share(b.Bytes) != alloc.Footprint(b.Bytes) {
		return
	}
	parked.hostPinned = true
	parked.pin()
	e.inBackground(func(context.Context) {
		e.parked.pinnedBy.Store(b.Address, d.Executor)
		d.Pin(hostBytes(b.Address, alloc.Footprint(b.Bytes)))
		e.mu.Lock()
		defer e.mu.Unlock()
		parked.unpin()
	})
}
