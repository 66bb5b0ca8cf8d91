package engine

import (
	"context"
	"sync"

	"gokernel/internal/device"
	"gokernel/internal/device/cpu"
	"gokernel/internal/memory"
	"gokernel/internal/memory/alloc"
)

// parkingBackend is the host memory of parked values. A GPU may have pinned some of it.
type parkingBackend struct {
	cpu.Backend
	mappings sync.Map // a *mapping by address, for those that a value has been dropped to since the device was opened
}

type mapping struct {
	device *device.Executor
	pinned bool // guarded by the engine's lock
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
	if !e.claimPinning(b) {
		return
	}
	parked.pin()
	e.inBackground(func(context.Context) {
		d.Pin(mappingOf(b))
		e.mu.Lock()
		defer e.mu.Unlock()
		parked.unpin()
	})
}

// claimPinning notes a use of a parked block, and reports whether the caller should pin it: once, and not at its first use.
func (e *Engine) claimPinning(b memory.Block) bool {
	if e.main.OnHost || e.fork != nil || alloc.Share(b.Bytes) != alloc.Footprint(b.Bytes) {
		return false
	}
	entry, used := e.parked.mappings.LoadOrStore(b.Address, &mapping{device: e.main.Executor})
	m := entry.(*mapping)
	claimed := used && !m.pinned
	m.pinned = used
	return claimed
}

// mappingOf is all the memory of a block that has a mapping to itself.
func mappingOf(b memory.Block) []byte { return hostBytes(b.Address, alloc.Footprint(b.Bytes)) }
