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
}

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
		s.gap, s.previous, s.backwards = now-u.Flush, u.Flush, u.Flush < s.previous
	}
}

// Recurs reports whether values from the same site have been used again.
func (u *Use) Recurs() bool { return u.Site != nil && u.Site.gap > 0 }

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
