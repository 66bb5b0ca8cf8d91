package engine

import (
	"runtime"

	"gokernel/internal/units"
)

// Collect frees the values that are unreachable although their counts never reached zero.
func Collect() {
	mu.Lock()
	defer mu.Unlock()
	collect()
	startAfresh()
}

func collect() {
	if staged != nil {
		defer staged.countCollection(levels())
		staged.setAsideUnreached()
	}
	devices, live := allDevices(), 0
	for _, d := range devices {
		live += len(d.live)
	}
	if live > 0 {
		runtime.GC()
	}
	for _, d := range devices {
		for s := range d.live {
			if s.owner.Value() == nil {
				s.free()
			}
		}
		d.floor = d.level()
		d.needed = max(d.needed, d.floor.bytes)
	}
}

// SkipCollection is for a caller that has found all live values reachable by other means. Growth is measured from here.
func SkipCollection() {
	mu.Lock()
	defer mu.Unlock()
	startAfresh()
}

func startAfresh() {
	for _, d := range allDevices() {
		d.floor, d.needed = d.level(), 0
	}
}

// A level is how much is live on a device.
type level struct {
	values int
	bytes  int64
}

func (d *device) level() level { return level{len(d.live), d.allocator.Stats().Allocated} }

// A collection takes milliseconds, so it waits for growth that is worth it: several values that add a
// noticeable share to what was live, or fewer that are large and double it. A flat loop never gets there.
// Nor does one that only climbs back to what it has been seen to need, as each step of training does.
const (
	severalValues   = 16
	noticeableShare = 8
	largeGrowth     = 64 * units.MiB
)

func (d *device) collectIfGrown() {
	now := d.level()
	d.floor = level{min(d.floor.values, now.values), min(d.floor.bytes, now.bytes)}
	values, bytes := now.values-d.floor.values, now.bytes-d.floor.bytes
	if now.bytes < d.needed+d.needed/noticeableShare {
		return
	}
	if values >= severalValues && bytes >= d.floor.bytes/noticeableShare || bytes >= max(d.floor.bytes, largeGrowth) {
		collect()
	}
}
