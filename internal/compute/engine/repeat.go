package engine

import (
	"math"
	"runtime"

	"gokernel/internal/memory/alloc"
)

// mostBallast is beyond any memory, and keeps sums from overflowing.
const mostBallast = 1 << 56

// A Mark is a moment in a rehearsal.
type Mark struct {
	// Made sums the sizes of all values so far, and wraps round. Stretches of work on equal shapes add equally to it.
	Made         uint64
	Device, Host int64 // allocated
	Floor        int64 // the least that has been allocated since the last collection
	Collections  int   // that have freed something
	serial       uint64
}

// Mark returns the present moment.
func (r *Rehearsal) Mark() Mark {
	mu.Lock()
	defer mu.Unlock()
	return Mark{r.made, mainDevice.level().bytes, hostDevice.level().bytes, mainDevice.floor.bytes + hostDevice.floor.bytes, r.collections, lastSerial}
}

// Leftovers are the values of a stretch of work that still have memory.
type Leftovers struct {
	Kept, Garbage int64 // their bytes, by whether they can be reached
	// Reachable and Dead are the same for all values, whenever they were made.
	Reachable, Dead int64

	kept, garbage []*storage
}

// Survey finds what is left of the stretch between two marks. It takes the time of a collection, but frees nothing.
func (*Rehearsal) Survey(from, to Mark) (left Leftovers) {
	mu.Lock()
	defer mu.Unlock()
	runtime.GC()
	for _, d := range []*device{mainDevice, hostDevice} {
		for s := range d.live {
			t := d.tally.tenancies[s.block.Address]
			bytes, within := t.bytes+t.ballast.Bytes, t.serial > from.serial && t.serial <= to.serial
			if s.owner.Value() == nil {
				if left.Dead += bytes; within {
					left.Garbage, left.garbage = left.Garbage+bytes, append(left.garbage, s)
				}
			} else if left.Reachable += bytes; within {
				left.Kept, left.kept = left.Kept+bytes, append(left.kept, s)
			}
		}
	}
	return left
}

// Repeat accounts for some more stretches of work like the one between two marks, which has left values
// that are there to stay. Each gets ballast, which is freed with it.
//
// Garbage only piles up until a collection. So Repeat may grant fewer times than it is asked, unless the
// caller has seen collections keep it level.
func (r *Rehearsal) Repeat(from, to Mark, left Leftovers, times int64, level bool) (granted int64) {
	mu.Lock()
	defer mu.Unlock()
	carriers := left.kept
	if left.Garbage > 0 && !level {
		carriers, times = append(carriers, left.garbage...), min(times, left.garbage[0].device.untilCollection()/(left.Kept+left.Garbage))
	}
	for _, s := range carriers {
		if _, live := s.device.live[s]; live && times > 0 {
			s.device.tally.addBallast(s.block, times)
		}
	}
	r.made += (to.Made - from.Made) * uint64(times)
	return times
}

// HasRead reports whether any tensor's values have been read.
func (r *Rehearsal) HasRead() bool {
	mu.Lock()
	defer mu.Unlock()
	return len(r.findings.Reads) > 0
}

// untilCollection is how many more bytes may pile up before many values cause a collection.
func (d *device) untilCollection() int64 {
	base := max(d.floor.bytes, d.needed)
	return max(base+base/noticeableShare-d.level().bytes, 0)
}

func (t *tally) addBallast(b block, times int64) {
	carrier := t.tenancies[b.Address]
	copies := math.Min(float64(carrier.copies+1)*float64(times+1)-1, float64(mostBallast/alloc.Footprint(b.Bytes)))
	t.dropBallast(carrier)
	var ballast alloc.Block
	allocate := func() (err error) {
		ballast, err = t.device.allocator.AllocateMany(b.Bytes, int64(copies))
		return err
	}
	if allocate() != nil && t.overflow(b.origin) {
		_ = allocate() // nothing bounds it now
	}
	carrier.ballast, carrier.copies = block{ballast, b.origin}, int64(copies)
	t.device.charge(b.origin, ballast.Bytes)
	t.allocated(carrier.ballast)
	t.tenancies[ballast.Address].kind = carrier.kind
}

// dropBallast leaves nothing in the cache, where the copies would serve later requests and the ballast cannot.
func (t *tally) dropBallast(carrier *tenancy) {
	if carrier.copies > 0 {
		t.device.free(carrier.ballast)
		t.device.allocator.EmptyCache()
		carrier.ballast, carrier.copies = block{}, 0
	}
}
