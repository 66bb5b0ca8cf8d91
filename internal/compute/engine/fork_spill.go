package engine

import (
	"cmp"
	"math"
	"slices"

	"gokernel/internal/memory"
	"gokernel/internal/memory/alloc"
)

// A spillTrial is a fork on which the real spiller works. Its methods do nothing on nil, and the engine's lock guards it.
//
// What skipped iterations would have kept has no blocks for the spiller to move. It is one bulk, which fills
// the device's spare room, and goes to the host as soon as anything else needs that.
type spillTrial struct {
	*Fork
	actual    memory.SpillPolicy
	overLimit bool // the limit has been what was in the way
	fruitless int  // collections

	kept     bulk
	resident int64 // what that reserves on the device
	skipped  int64 // the bytes that have moved beside the spiller's traffic

	// oldestReads has, for each flush, the earliest last use of what it read.
	oldestReads []int64
	// anchors keep values reachable between collections. The spiller does not copy what Go's collector has
	// found to be garbage, and a report must not depend on when that happens to run.
	anchors []*Value
}

// A bulk is many values.
type bulk struct{ bytes, reserved int64 }

// Spill makes the fork a trial of %spill on. It is called before the fork is used.
func (f *Fork) Spill() {
	policy, _ := f.parent.SpillPolicy() // a wrong setting has made the device unusable
	f.trial = &spillTrial{Fork: f, actual: policy}
	policy.Mode = memory.SpillOn
	f.SetSpillPolicy(policy)
}

// Spills reports whether the fork is a trial of spilling that has not failed.
func (f *Fork) Spills() bool { return f.trial != nil && !f.main.tally.Overflowed() }

// copySpillState gives a copy of an older value its history, and its backup.
func (f *Fork) copySpillState(c, original *storage) {
	c.use, c.spilled, c.arrival, c.arrivedAt = original.use, original.spilled, original.arrival, original.arrivedAt
	if site := original.use.Site; site != nil {
		if f.sites[site] == nil {
			f.sites[site] = new(*site)
		}
		c.use.Site = f.sites[site]
	}
	if c.spilled {
		f.spill.sequence.Add(c.use.Order, c)
	}
	if original.backup != nil {
		c.keep(&storage{device: f.parking, block: f.parking.tally.Force(c.block.Bytes, c.block.Label)})
	}
}

func (f *Fork) moved() int64 {
	moved := f.spill.traffic.Out + f.spill.traffic.In
	if f.trial != nil {
		moved += f.trial.skipped
	}
	return moved
}

// ReadsBefore reports whether the work between two marks has read a value that was last used before a third.
// Such work is part of a longer cycle, and what it moves says nothing of the rest.
func (f *Fork) ReadsBefore(since, from, to Mark) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	reads := f.trial.oldestReads
	first := f.spill.flushes - int64(len(reads))
	return slices.ContainsFunc(reads[from.Flushes-first:to.Flushes-first], func(used int64) bool { return used < since.Flushes })
}

func (t *spillTrial) noteFlush(r *run) {
	if t == nil {
		return
	}
	oldest := int64(math.MaxInt64)
	for _, source := range r.sources {
		if s := source.storage; s != nil && s.device == t.main {
			oldest = min(oldest, s.use.Flush)
		}
	}
	t.oldestReads, t.overLimit = append(t.oldestReads, oldest), t.overLimit || t.spill.traffic.OverLimit
	t.displace(r.values[len(r.values)-1].origin)
}

// mostMoved is beyond any memory and any bus, and keeps sums from overflowing.
const mostMoved = 1 << 60

func scaled(bytes, times int64) int64 {
	if bytes > 0 && times > mostMoved/bytes {
		return mostMoved
	}
	return bytes * times
}

func (t *spillTrial) multiply(s *storage, times int64) {
	if !t.Spills() {
		return
	}
	more := bulk{scaled(s.block.Bytes+s.standsFor.bytes, times), scaled(alloc.Packed(s.block.Bytes)+s.standsFor.reserved, times)}
	s.standsFor.add(more, 1)
	t.kept.add(more, 1)
	t.resident += more.reserved
	t.displace(s.block.Origin)
}

func (b *bulk) add(other bulk, sign int64) {
	b.bytes, b.reserved = b.bytes+sign*other.bytes, b.reserved+sign*other.reserved
}

// part is the bytes of the values that reserve that much of the bulk.
func (b *bulk) part(reserved int64) int64 {
	return int64(math.Round(float64(reserved) / float64(max(b.reserved, 1)) * float64(b.bytes)))
}

func (t *spillTrial) repeatChurn(churn, times int64) {
	if t != nil {
		t.skipped = min(t.skipped+scaled(churn, times), mostMoved)
	}
}

// forget follows the release of a storage.
func (t *spillTrial) forget(s *storage) {
	if t != nil {
		t.kept.add(s.standsFor, -1)
		t.resident, s.standsFor = min(t.resident, t.kept.reserved), bulk{}
	}
}

// displace moves the part of the bulk that no longer fits to the host, and has the device overflow if that is full.
func (t *spillTrial) displace(at memory.Origin) {
	over := max(t.resident-t.spare(t.main), 0)
	t.resident, t.skipped = t.resident-over, t.skipped+t.kept.part(over)
	if t.kept.reserved == t.resident && t.spill.traffic.Out == 0 || !t.Spills() {
		return
	}
	parked := t.parking.heap.Stats()
	if t.kept.reserved-t.resident+parked.Reserved-parked.Cached-t.spill.backupBytes > t.hostRoom() {
		t.noteHostFull()
		t.main.tally.Overflow(at)
	}
}

func (t *spillTrial) noteHostFull() {
	if t != nil {
		t.findings.HostRoom = max(t.hostRoom(), 1)
	}
}

// hostRoom is the policy's share of what the cell's other memory leaves of the host.
func (t *spillTrial) hostRoom() int64 {
	host := t.backends[t.parking].Usage()
	if host.Total == 0 {
		return cmp.Or(t.actual.HostLimit, math.MaxInt64)
	}
	host.Free = t.backends[t.parking].Room() - t.backends[t.host].Growth()
	if t.main.OnHost {
		host.Free -= t.backends[t.main].Growth()
	}
	return min(t.actual.HostRoom(host, 0), host.Free)
}

func (t *spillTrial) addTo(m *Mark) {
	if t == nil {
		return
	}
	parked := t.parking.heap.Stats().Allocated
	m.Device += parked - t.spill.backupBytes + t.kept.bytes
	m.Floor += t.parking.pacer.Floor()
	m.Moved, m.Copies, m.Fruitless = t.moved(), t.spill.traffic.Copies, t.fruitless
	m.Churn = m.Moved - parked - t.kept.part(t.kept.reserved-t.resident)
}

func (t *spillTrial) complete(findings *Findings) {
	if t == nil {
		return
	}
	mode := t.actual.Mode
	findings.NeedsSpillOn = mode == memory.SpillOff || mode == memory.SpillAuto && (t.overLimit || findings.Device.Limited())
}

func (t *spillTrial) anchor(v *Value) {
	if t != nil {
		t.anchors = append(t.anchors, v)
	}
}

// unanchor lets a collection find garbage, until the function that it returns is called.
func (t *spillTrial) unanchor() (anchor func()) {
	if t == nil {
		return func() {}
	}
	t.anchors = nil
	return func() {
		for _, d := range t.devices() {
			for _, s := range d.live {
				t.anchor(s.owner.Value())
			}
		}
	}
}
