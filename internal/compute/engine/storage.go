package engine

import (
	"bytes"
	"context"
	"time"
	"weak"

	"gokernel/internal/memory"
)

// storage is a computed value's memory.
type storage struct {
	device *deviceState
	block  memory.Block
	owner  owner
	serial uint64 // the owner's
	// pins counts the jobs that are using it. It is freed once it is released and has none.
	pins     int
	released bool
	// While it is live, these are its place in its device's list, from 1, and its bytes, which outlast a block that changes hands.
	place int
	bytes int64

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

// An owner is a storage's way to its value, which a collection must be able to free. A weak pointer costs as much
// as the rest of a small step and most values are gone before the next collection, so only that makes it weak.
type owner struct {
	strong *Value
	weak   weak.Pointer[Value]
}

// Value is nil once the value has been collected.
func (o *owner) Value() *Value {
	if o.strong != nil {
		return o.strong
	}
	return o.weak.Value()
}

func (o *owner) weaken() {
	if o.strong != nil {
		*o = owner{weak: weak.Make(o.strong)}
	}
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
		s.owner = owner{strong: v}
		if d.engine.spill.pressed { // so that garbage which Go happens to find is not copied
			s.owner.weaken()
		}
		d.engine.spill.noteUse(s, nil, 0)
		d.engine.trial.anchor(v)
	}
	v.storage, v.intermediate, s.serial = s, false, v.serial
	d.live, d.liveBytes, d.lastUsed = append(d.live, s), d.liveBytes+s.block.Bytes, time.Now()
	s.place, s.bytes = len(d.live), s.block.Bytes
	s.countSpilled(s.bytes)
}

// unlist takes a storage off the list of those that are live, if it is there.
func (d *deviceState) unlist(s *storage) {
	if s.place == 0 {
		return
	}
	last := len(d.live) - 1
	moved := d.live[last]
	d.live[s.place-1], moved.place = moved, s.place
	d.live[last], s.place = nil, 0
	d.live, d.liveBytes = d.live[:last], d.liveBytes-s.bytes
	s.countSpilled(-s.bytes)
}

func (s *storage) countSpilled(bytes int64) {
	if s.use.Site != nil && s.device == s.device.engine.parking {
		s.use.Site.Spilled += bytes
	}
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
	s.device.engine.trial.forget(s)
	s.device.unlist(s)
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
