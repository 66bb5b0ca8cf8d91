package memory

import "math"

// This file predicts when a value will next be used. Evicting the least recently used value makes a loop
// over more data than fits miss every time. But a loop repeats itself, so each place in it that uses
// values learns how long they then wait, and the value that will wait longest goes.

// A Site is a place in the program where a flush reads or makes values. The zero Site has learnt nothing.
type Site struct {
	gap       int64 // flushes until the latest value to come back did so
	previous  int64 // when that value had been here
	backwards bool  // whether values come back in reverse, as from a tape
	inTurn    int   // how many in a row have come back in order, after about the same wait
	// Spilled is the bytes that are on the host, of the values that were here last.
	Spilled int64
}

// Period is the number of flushes that the site's latest value took to come back.
func (s *Site) Period() int64 { return s.gap }

// A Use is the latest time that a value was read or made.
type Use struct {
	Flush int64 // the number of flushes before it
	Order int64 // among all uses
	Site  *Site // nil if memory was not short then
	// Fetched says that the value has come back from the host at some time.
	Fetched bool
}

// Again teaches the site of a use that its value is being read once more.
func (u *Use) Again(now int64) {
	if s := u.Site; s != nil {
		gap, backwards := now-u.Flush, u.Flush < s.previous
		s.inTurn++
		if backwards || 4*max(gap-s.gap, s.gap-gap) > gap {
			s.inTurn = 0
		}
		s.gap, s.previous, s.backwards = gap, u.Flush, backwards
	}
}

// Recurs reports whether values from the same site have been used again.
func (u *Use) Recurs() bool { return u.Site != nil && u.Site.gap > 0 }

// Cycles reports whether the site's values come round in turn, as the parts of a data set do unless they are shuffled.
func (u *Use) Cycles() bool {
	const convincing = 3
	return u.Recurs() && u.Site.inTurn >= convincing
}

// JustPassed reports whether a value is at the start of its wait, so that few will wait longer.
func (u *Use) JustPassed(now int64) bool { return u.Recurs() && 3*(now-u.Flush) <= u.Site.gap }

// A Pace spaces the fetches of a cycle's spilled values evenly over it.
type Pace struct{ latest float64 }

// inTransit is about how many more values come back in a cycle than are spilled at a time: they leave a little after their use, and arrive a little before the next.
const inTransit = 2

// Fetched notes a fetch that was made out of turn.
func (p *Pace) Fetched(now int64) { p.latest = float64(now) }

// Take reports whether to fetch a value with that many bytes now, because its turn has come or it is wanted before the next turn.
func (p *Pace) Take(u *Use, bytes, now int64) bool {
	spacing := float64(u.Site.gap) * float64(bytes) / float64(max(u.Site.Spilled, 0)+inTransit*bytes)
	switch turn := p.latest + spacing; {
	case turn <= float64(now):
		p.latest = max(turn, float64(now)-spacing/2)
	case float64(u.Flush+u.Site.gap-now) <= math.Ceil(spacing):
		p.Fetched(now)
	default:
		return false
	}
	return true
}

// WorthABuffer reports whether one more value of some size may be spilled, so that copies can overlap the arithmetic.
// It has to come back too, which should add little to the traffic of those that are spilled already.
func WorthABuffer(bytes, spilled int64) bool { return 12*bytes <= spilled }

// Distances that are beyond any count of flushes.
const (
	passing     = math.MaxInt64 >> 4
	unreachable = math.MaxInt64 >> 2
)

// Distance is about how many flushes will pass before the value is used. One that is overdue is taken to wait as long again.
func (u *Use) Distance(now int64) int64 {
	age := now - u.Flush
	switch {
	case u.Recurs() && u.Site.backwards:
		return 2 * age
	case u.Recurs():
		return max(u.Site.gap-age, age-u.Site.gap)
	case u.Fetched: // a first pass over a data set, whose latest part is the last to be wanted again
		return passing - age
	}
	return age
}

// Unreachable is the Distance of a value that the running cell has no way to use.
func (u *Use) Unreachable() int64 { return unreachable - u.Order }

// Priority ranks a value for eviction, the greatest first. One with a copy on the host already costs half the traffic.
func Priority(distance int64, copied bool) int64 {
	if copied {
		return distance + distance/2
	}
	return distance
}
