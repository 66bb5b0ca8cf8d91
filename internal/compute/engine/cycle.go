package engine

import (
	"context"

	"gokernel/internal/memory"
)

// This file keeps the bus busy in a loop that cycles through more data than fits. The part that is spilled starts as one
// stretch of the cycle, in which the device waits for the bus, and outside which the bus is idle. Fetching at an even pace,
// each time in place of a value that has just been read, spreads that part out until every copy overlaps some arithmetic.

// A cycle is what is known of the values that one site reads in turn.
type cycle struct {
	pace     memory.Pace
	latest   *storage   // that was read
	backedUp []*storage // those with backups that were read lately, the latest last
	// mispredicted says that a paced value was evicted again unread, so there is no more pacing.
	mispredicted bool
}

// keepPace fetches the next spilled value of a cycle if that is due, and reports whether read is part of one.
func (e *Engine) keepPace(interrupt context.Context, read *storage) bool {
	s, site := &e.spill, read.use.Site
	if !read.use.Cycles() || !memory.WorthABuffer(read.block.Bytes, site.Spilled) {
		return false
	}
	next, found := s.sequence.After(read.use.Order, func(parked *storage) bool { return parked.use.Site == site && parked.canStart() })
	if !found {
		return false
	}
	c := s.cycleOf(site)
	if c.mispredicted {
		return false
	}
	if read.arrival == demanded {
		c.pace.Fetched(s.flushes)
	}
	if c.pace.Take(&next.use, next.block.Bytes, s.flushes) {
		e.fetchAhead(interrupt, []*storage{next}, next.block.Bytes, paced, func() *storage { return e.makesWayFor(next, c) })
	}
	return true
}

// makesWayFor chooses the victim for a cycle's next value, or gives nil. What will wait longer than a whole cycle goes first.
// Otherwise idle values would keep their room for ever, while the cycle's own evicted each other.
func (e *Engine) makesWayFor(next *storage, c *cycle) *storage {
	if idle := e.victimBeyond(next.use.Site.Period()); idle != nil {
		return idle
	}
	if passed := c.victim(e.spill.flushes); passed != nil {
		return passed
	}
	return e.victimBeyond(2 * next.use.Distance(e.spill.flushes))
}

func (s *spiller) cycleOf(site *memory.Site) *cycle {
	if s.cycles == nil {
		s.cycles = map[*memory.Site]*cycle{}
	}
	if s.cycles[site] == nil {
		s.cycles[site] = &cycle{}
	}
	return s.cycles[site]
}

// noteRead follows a flush that has read a value of the cycle. It ignores a nil cycle.
func (c *cycle) noteRead(read *storage, now int64) {
	if c == nil {
		return
	}
	c.latest = read
	for len(c.backedUp) > 0 && !c.backedUp[0].use.JustPassed(now) {
		c.backedUp = c.backedUp[1:]
	}
	if read.backup != nil {
		c.backedUp = append(c.backedUp, read)
	}
}

// victim prefers a value with a backup, so that the same ones are spilled each time round. It may give nil.
func (c *cycle) victim(now int64) *storage {
	fit := func(s *storage) bool { return s != nil && !s.released && s.pins == 0 && s.use.JustPassed(now) }
	for len(c.backedUp) > 0 {
		last := c.backedUp[len(c.backedUp)-1]
		c.backedUp = c.backedUp[:len(c.backedUp)-1]
		if fit(last) {
			return last
		}
	}
	if fit(c.latest) {
		return c.latest
	}
	return nil
}
