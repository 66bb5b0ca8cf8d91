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
	serial uint64 // the owner's
	// pins counts the jobs that are using it. It is freed once it is released and has none.
	pins     int
	released bool

	use memory.Use
	// backup is the host's copy of a value that is on the device. It is released, and pinned by this storage.
	backup      *storage
	moving      bool // a background copy is reading it
	unreachable bool // by the running cell
	arrival     arrival
	arrivedAt   int64 // the flushes before that
	spilled     bool  // parked by the spiller, and not by the user
	followed    bool  // what comes after it has been prefetched

	standsFor bulk // in an estimate that spills, the values like it that skipped iterations have kept
}

// give makes b the value's memory, in place of any that it had.
func (d *deviceState) give(v *Value, b memory.Block) {
	d.adopt(v, &storage{device: d, block: d.heap.Assign(b, v.label(), v.serial)})
}

func (d *deviceState) adopt(v *Value, s *storage) {
	if old := v.storage; old != nil {
		s.use, s.owner = old.use, old.owner
		s.standsFor, old.standsFor = old.standsFor, bulk{}
		old.release()
	} else {
		s.owner = weak.Make(v)
		d.engine.spill.noteUse(s, nil, 0)
		d.engine.trial.anchor(v)
	}
	v.storage, s.serial = s, v.serial
	d.live[s], d.liveBytes, d.lastUsed = s.block.Bytes, d.liveBytes+s.block.Bytes, time.Now()
}

// keep replaces the storage's backup, which may be nil.
func (s *storage) keep(backup *storage) {
	total := &s.device.engine.spill.backupBytes
	if s.backup != nil {
		*total -= s.backup.block.Bytes
		s.backup.unpin()
	}
	if s.backup = backup; backup != nil {
		*total += backup.block.Bytes
		backup.released = true
		backup.pin()
	}
}

func (s *storage) release() {
	s.keep(nil)
	s.device.liveBytes -= s.device.live[s]
	s.device.engine.trial.forget(s)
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
