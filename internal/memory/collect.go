package memory

import (
	"time"

	"gokernel/internal/units"
)

// A Level is how much is live on a device.
type Level struct {
	Values int
	Bytes  int64
}

// A collection takes milliseconds, so it waits for growth that is worth it. That is 16 more values
// which add 12.5% to what was live, or fewer which double it and add 64 MiB. A flat loop never gets there.
const (
	severalValues   = 16
	noticeableShare = 8
	largeGrowth     = 64 * units.MiB
)

// A Pacer says when one device's growth calls for a collection.
type Pacer struct {
	floor  Level // the least that was live since the last collection
	needed int64 // the most bytes that a collection has left, in this cell
	taped  Level // the part of what the last one left that a gradient's tape kept
}

// Due reports whether to collect at the present level.
func (p *Pacer) Due(now Level) bool {
	p.floor = Level{min(p.floor.Values, now.Values), min(p.floor.Bytes, now.Bytes)}
	// Training steps do not each pay for a collection. After one, the next waits until memory is 12.5% above what was left.
	if now.Bytes < p.needed+p.needed/noticeableShare {
		return false
	}
	return p.hasGrown(now)
}

func (p *Pacer) hasGrown(now Level) bool {
	values, bytes := now.Values-p.floor.Values, now.Bytes-p.floor.Bytes
	return values >= severalValues && bytes >= p.floor.Bytes/noticeableShare || bytes >= max(p.floor.Bytes, largeGrowth)
}

// Excused follows Due. It reports whether a tape keeps so much of the growth that the rest calls for no collection.
// The level then counts as needed.
func (p *Pacer) Excused(now, taped Level) bool {
	if p.hasGrown(Level{now.Values - max(taped.Values-p.taped.Values, 0), now.Bytes - max(taped.Bytes-p.taped.Bytes, 0)}) {
		return false
	}
	p.needed = max(p.needed, now.Bytes)
	return true
}

// Collected notes the level that a collection has left, and the part of it that a tape keeps.
func (p *Pacer) Collected(left, taped Level) {
	p.floor, p.taped, p.needed = left, taped, max(p.needed, left.Bytes)
}

// ForgetNeeds lets the next collection come as early as in a new cell.
func (p *Pacer) ForgetNeeds() { p.needed = 0 }

// Floor is the least that has been allocated since the last collection.
func (p *Pacer) Floor() int64 { return p.floor.Bytes }

// Headroom is how many more bytes may pile up, in many values, before a collection is due.
func (p *Pacer) Headroom(allocated int64) int64 {
	base := max(p.floor.Bytes, p.needed)
	return max(base+base/noticeableShare-allocated, 0)
}

// An EndedCell is what AfterCell needs to know of a cell.
type EndedCell struct {
	// Failed is true after an error or an interrupt.
	Failed bool
	// Accounts reports whether a short search from the notebook's variables finds tensors of that many bytes.
	Accounts func(bytes int64) bool
	// Lingering reports whether the last collection still saw the stack of a goroutine that has stopped.
	Lingering func() bool
}

// AfterCell frees the tensors that the notebook cannot reach. A collection takes time in proportion to
// Go's heap, which grows with a session, so there is none if the variables account for every byte.
// The cache is kept for the next cell, unless this one has failed.
func AfterCell(owner Owner, cell EndedCell) {
	owner.EndPressure()
	if bytes := owner.LiveBytes(); bytes == 0 || cell.Accounts(bytes) {
		owner.SkipCollection()
	} else {
		owner.Collect()
		for tries := 0; tries < 20 && cell.Lingering(); tries++ {
			time.Sleep(time.Millisecond)
			owner.Collect()
		}
	}
	if cell.Failed {
		owner.EmptyCache()
	}
}
