package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"gokernel/internal/memory"
)

// A spiller moves values to the host when the main device is short of room. The engine's lock guards it.
//
// Until a cell first runs short, it only notes when each value was used. From then on the cell is under
// pressure: flushes take turns, so that two cannot each hold half of the device, and their requests evict.
type spiller struct {
	policy memory.SpillPolicy
	known  bool // whether the policy has been read from the environment, or set

	flushes, uses int64 // so far
	cellStart     int64 // the uses before this cell
	taken         bool  // whether a goroutine has the turn
	backupBytes   int64 // on the host for values that are on the device
	sequence      memory.Sequence[*storage]
	copies        background
	traffic       memory.Traffic
	out, in       int64 // before that traffic
	pressure
}

// pressure is what a spiller knows of the running cell.
type pressure struct {
	pressed   bool
	reachable func() map[*Value]bool
	sites     map[siteKey][]memory.Site
	victims
	prefetcher
}

// OnPressure says how to find the older values that the running cell has a way to use. If it
// runs short of room, the others are evicted first.
func (e *Engine) OnPressure(reachable func() map[*Value]bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.spill.reachable = reachable
}

// SpillPolicy is what SetSpillPolicy was given, or else what GOKERNEL_SPILL says.
func (e *Engine) SpillPolicy() (memory.SpillPolicy, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if s := &e.spill; !s.known {
		policy, err := memory.SpillPolicy{}.With(os.Getenv("GOKERNEL_SPILL"))
		if err != nil {
			return memory.SpillPolicy{}, fmt.Errorf("GOKERNEL_SPILL: %w", err)
		}
		s.policy, s.known = policy, true
	}
	return e.spill.policy, nil
}

// SetSpillPolicy moves nothing. What has been spilled returns as it is used.
func (e *Engine) SetSpillPolicy(policy memory.SpillPolicy) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.spill.policy, e.spill.known = policy, true
}

// Traffic is what spilling has moved since TakeTraffic.
func (e *Engine) Traffic() memory.Traffic {
	e.mu.Lock()
	defer e.mu.Unlock()
	traffic := e.spill.traffic
	traffic.ByOrigin = maps.Clone(traffic.ByOrigin)
	return traffic
}

// TakeTraffic is Traffic that starts a new count.
func (e *Engine) TakeTraffic() (traffic memory.Traffic) {
	e.mu.Lock()
	defer e.mu.Unlock()
	traffic, e.spill.traffic = e.spill.traffic, memory.Traffic{}
	e.spill.out, e.spill.in = e.spill.out+traffic.Out, e.spill.in+traffic.In
	return traffic
}

// EndPressure follows a cell. It stops the copies that were made ahead of need.
func (e *Engine) EndPressure() {
	e.mu.Lock()
	defer e.mu.Unlock()
	s := &e.spill
	if s.copies.stop() {
		patience, cancel := context.WithTimeout(context.Background(), stopping)
		defer cancel()
		for s.copies.running > 0 && e.sleep(patience) == nil {
			continue
		}
	}
	s.pressure, s.cellStart = pressure{}, s.uses
}

// covers reports whether spilling may cure an error.
func (e *Engine) covers(err error) bool {
	return err != nil && e.main != nil && e.spill.policy.Covers(err, e.main.OnHost)
}

// spilling makes an attempt that needs device memory. If there is too little, or has been in this cell,
// the attempt has the turn and may evict. It is called with the lock.
func (e *Engine) spilling(interrupt context.Context, attempt func(evicts bool) error) error {
	s := &e.spill
	if !s.pressed {
		if err := attempt(false); !e.covers(err) {
			return err
		}
		e.press()
	}
	for s.taken {
		if err := e.sleep(interrupt); err != nil {
			return err
		}
	}
	s.taken = true
	defer func() {
		s.taken = false
		e.wake()
	}()
	return attempt(true)
}

// press puts the cell under pressure, just after a collection has failed to make room. It may unlock the engine meanwhile.
func (e *Engine) press() {
	s := &e.spill
	if s.pressed {
		return
	}
	var reachable map[*Value]bool
	if find := s.reachable; find != nil {
		e.unlocked(func() { reachable = find() })
	}
	if e.fork != nil {
		for _, v := range slices.Collect(maps.Keys(reachable)) {
			reachable[e.own(v)] = true
		}
	}
	for _, resident := range e.main.live {
		resident.unreachable = reachable != nil && resident.use.Order <= s.cellStart && !reachable[resident.owner.Value()]
	}
	s.pressed, s.collectAt = true, s.traffic.Out+memory.CollectAgainAfter(e.main.level().Bytes)
}

// A siteKey is one flush in the program. Its sites are by the index of a value in the graph.
type siteKey struct {
	layout any
	origin memory.Origin
}

// mostSiteKeys bounds what a loop over ever new shapes can pile up.
const mostSiteKeys = 4096

// sitesOf returns nil unless the cell is under pressure.
func (s *spiller) sitesOf(r *run) []memory.Site {
	if !s.pressed {
		return nil
	}
	key := siteKey{r.layout, r.values[len(r.values)-1].origin}
	sites := s.sites[key]
	if sites == nil {
		if s.sites == nil || len(s.sites) == mostSiteKeys {
			s.sites = map[siteKey][]memory.Site{}
		}
		sites = make([]memory.Site, len(r.values))
		s.sites[key] = sites
	}
	return sites
}

// noteUse says that a flush has read or made the value with that index among its sites.
func (s *spiller) noteUse(used *storage, sites []memory.Site, index int) {
	used.use.Again(s.flushes)
	s.uses++
	used.use.Flush, used.use.Order, used.use.Site = s.flushes, s.uses, nil
	used.unreachable, used.arrival, used.followed = false, notFetched, false
	if sites != nil {
		used.use.Site = &sites[index]
		s.cycles[used.use.Site].noteRead(used, s.flushes)
	}
}

// noteMoved counts bytes that have been copied to the host, or back.
func (s *spiller) noteMoved(counter *int64, moved *storage) {
	if s.traffic.ByOrigin == nil {
		s.traffic.ByOrigin = map[memory.Origin]int64{}
	}
	*counter += moved.block.Bytes
	s.traffic.Copies++
	s.traffic.ByOrigin[moved.block.Origin] += moved.block.Bytes
}

// timed is called without the lock. It adds a copy's time to the traffic, except where it overlaps another's.
func (e *Engine) timed(move func() error) error {
	s := &e.spill
	count := func(change int) {
		e.mu.Lock()
		defer e.mu.Unlock()
		now := time.Now()
		if s.copies.moving > 0 {
			s.traffic.Busy += now.Sub(s.copies.since)
		}
		s.copies.moving, s.copies.since = s.copies.moving+change, now
	}
	count(1)
	defer count(-1)
	return move()
}

// interruptedOr turns a failure that an interrupt has caused into ErrInterrupted.
func interruptedOr(failure *ComputeError) error {
	if errors.Is(failure.Err, ErrInterrupted) {
		return ErrInterrupted
	}
	return failure
}
