package memory

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"gokernel/internal/memory/alloc"
	"gokernel/internal/memory/hostmem"
	"gokernel/internal/units"
)

// A SpillMode says which shortages move values to the host, in place of failing.
type SpillMode uint8

// The modes.
const (
	SpillAuto SpillMode = iota // when the GPU itself is full
	SpillOn                    // also to stay under the limit
	SpillOff
)

var spillModes = []string{"auto", "on", "off"}

func (m SpillMode) String() string { return spillModes[m] }

// A SpillPolicy is what %spill sets. The zero SpillPolicy is the default.
type SpillPolicy struct {
	Mode SpillMode
	// HostLimit caps the host memory that is spilled into. With 0, that is half of what is available.
	HostLimit int64
}

// With applies a setting such as "on", "32GiB" or "auto 25%". A mode alone restores the host's default limit.
func (p SpillPolicy) With(setting string) (SpillPolicy, error) {
	words := strings.Fields(setting)
	if len(words) == 0 {
		return p, nil
	}
	if mode := slices.Index(spillModes, strings.ToLower(words[0])); mode >= 0 {
		p, words = SpillPolicy{Mode: SpillMode(mode)}, words[1:]
	}
	if len(words) == 0 {
		return p, nil
	}
	total, _ := hostmem.Read()
	limit, err := units.ParseLimit(strings.Join(words, " "), total)
	if err != nil || limit == 0 {
		return p, fmt.Errorf("%q is not a way to spill: write auto, on or off, and then perhaps the most host memory to use, such as 32GiB or 25%%", setting)
	}
	p.HostLimit = limit
	return p, nil
}

// Covers reports whether spilling may cure an error of the main device. A full host it cannot, if that is the device.
func (p SpillPolicy) Covers(err error, deviceIsHost bool) bool {
	overLimit := errors.Is(err, alloc.ErrLimit)
	if shortage, ok := errors.AsType[*OutOfMemoryError](err); ok {
		if shortage.OnHost {
			return false
		}
		overLimit = shortage.Limit > 0
	}
	switch {
	case p.Mode == SpillOff || !errors.Is(err, alloc.ErrExhausted):
		return false
	case overLimit:
		return p.Mode == SpillOn
	}
	return !deviceIsHost
}

// HostRoom is the most that spilled values may reserve on a host with that much free, when they reserve some already.
func (p SpillPolicy) HostRoom(host Usage, reserved int64) int64 {
	if p.HostLimit > 0 || host.Total == 0 { // a system that does not tell sets no limit
		return p.HostLimit
	}
	return max((host.Free+reserved)/2, 1)
}

// Room is the most that a heap could reserve, given the error of a request that it has just refused.
func (h *Heap) Room(refusal error) int64 {
	stats := h.Stats()
	if errors.Is(refusal, alloc.ErrLimit) {
		return stats.Limit
	}
	room := stats.Reserved + h.source.Usage().Free
	if stats.Limit > 0 {
		return min(room, stats.Limit)
	}
	return room
}

// WriteAhead is how much to copy to the host before its room is needed, so that the copies overlap the
// arithmetic. It grows with what has been written, so one shortage moves no more than it must.
func WriteAhead(missing, resident, written int64) int64 {
	const enough = 256 * units.MiB // of small values, to keep the bus busy
	return min(max(2*missing, min(resident/8, enough)), written)
}

// CollectAgainAfter is how much may be spilled after a collection that did not make room. Garbage
// that is spilled meanwhile costs a copy, and a collection in every iteration would cost more.
func CollectAgainAfter(resident int64) int64 { return max(resident/2, 256*units.MiB) }
