package engine

import (
	"bytes"
	"context"
	"time"
	"weak"

	"gokernel/internal/memory"
)

// storage is a computed value's memory. It does not keep the value reachable.
type storage struct {
	device *deviceState
	block  memory.Block
	owner  weak.Pointer[Value]
	// pins counts the jobs that are using it. It is freed once it is released and has none.
	pins     int
	released bool
}

// give makes b the value's memory, in place of any that it had.
func (d *deviceState) give(v *Value, b memory.Block) {
	if v.storage != nil {
		v.storage.release()
	}
	v.storage = &storage{device: d, block: d.heap.Assign(b, v.label(), v.serial), owner: weak.Make(v)}
	d.live[v.storage], d.lastUsed = struct{}{}, time.Now()
}

func (s *storage) release() {
	delete(s.device.live, s)
	s.released = true
	if s.pins == 0 {
		s.device.free(s.block)
	}
}

// pin and unpin ignore nil.
func (s *storage) pin() {
	if s != nil {
		s.pins++
	}
}

func (s *storage) unpin() {
	if s == nil {
		return
	}
	s.pins--
	if s.pins == 0 && s.released {
		s.device.free(s.block)
	}
}

func (v *Value) isParked() bool { return v.storage != nil && v.storage.device == v.engine.parking }

func (d *deviceState) free(b memory.Block) {
	if b.Bytes == 0 {
		return
	}
	if d.engine.poisoning.Load() {
		_ = d.Upload(context.Background(), b.Address, bytes.Repeat([]byte{0xff}, int(b.Bytes))) // a broken device fails the next step too
	}
	d.heap.Free(b)
}

// PoisonFreedMemory fills each block with NaNs as it is freed, until stop is called, so that a use
// after free gives a wrong answer at once. It is for finding bugs in the engine and in the counting of references.
func (e *Engine) PoisonFreedMemory() (stop func()) {
	e.poisoning.Store(true)
	return func() { e.poisoning.Store(false) }
}
