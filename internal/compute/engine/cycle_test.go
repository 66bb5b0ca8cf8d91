package engine

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"gokernel/internal/memory"
	"gokernel/internal/memory/alloc"
)

// A sweeper adds up the parts of a data set, on a card that holds 32 of them beside the sum.
type sweeper struct {
	t    *testing.T
	card *card
	pool *Pool
	data []*Value
	sum  *Value
}

func newSweeper(t *testing.T, parts int) *sweeper {
	s := &sweeper{t: t}
	s.card, s.pool = startOnCard(t, 33)
	s.data = numbered(t, s.pool, parts, arrayLength)
	mustAssign(t, s.pool, &s.sum, filled(arrayLength, 0))
	endCell(s.pool.engine)
	return s
}

// sweep gives the number of parts that had not come back when they were wanted.
func (s *sweeper) sweep(times int, parts []*Value) (late int) {
	for range times {
		for _, part := range parts {
			if part.Status().Memory == memory.Parked {
				late++
			}
			mustAssign(s.t, s.pool, &s.sum, add(s.sum, part))
			finishCopies(s.pool.engine)
		}
	}
	return late
}

func TestACycleThatComesToFitStopsSpilling(t *testing.T) {
	s := newSweeper(t, 60)
	s.sweep(3, s.data)
	s.sweep(7, s.data[:28])
	s.pool.engine.TakeTraffic()
	s.sweep(1, s.data[:28])
	if out, in := endCell(s.pool.engine); out+in > 0 {
		t.Errorf("%d arrays moved out and %d in", out, in)
	}
	assertNumbered(t, s.data)
}

func TestIdleValuesMakeWayForACycle(t *testing.T) {
	s := newSweeper(t, 48)
	s.sweep(3, s.data)
	idle := numbered(t, s.pool, 12, arrayLength)
	s.sweep(5, s.data)
	s.pool.engine.TakeTraffic()
	s.sweep(1, s.data)
	if _, in := endCell(s.pool.engine); in > 24 {
		t.Errorf("%d arrays moved in, where the least is 16", in)
	}
	assertNumbered(t, idle)
}

func TestACycleThatEndsLeavesPrefetchingOn(t *testing.T) {
	s := newSweeper(t, 48)
	s.sweep(4, s.data)
	history := make([]*Value, 100)
	for i := range history {
		mustAssign(t, s.pool, &history[i], add(s.sum, filled(arrayLength, 1)))
	}
	late := 0
	for i, v := range history {
		late += s.sweep(1, []*Value{v})
		s.pool.Exchange(nil, history[i:i+1])
	}
	if late > 10 {
		t.Errorf("%d arrays were not fetched ahead", late)
	}
}

// Copies to the host hang until an interrupt, fail, or find the host full, and once the engine is parked.
func TestACycleSurvivesTroubleInTheMiddleOfItsCopies(t *testing.T) {
	s, r := newSweeper(t, 48), rand.New(rand.NewPCG(1, 14))
	e := s.pool.engine
	var want int64
	var parking sync.WaitGroup
	for step := range 7 * len(s.data) {
		interrupt, cancel := context.WithCancel(context.Background())
		switch trouble := r.IntN(8); {
		case step == 5*len(s.data):
			parking.Go(func() { _, _ = e.Park(context.Background(), 0) })
		case trouble == 0:
			time.AfterFunc(time.Duration(r.IntN(300))*time.Microsecond, cancel)
			s.card.beforeCopy.Store(new(func(context.Context) error {
				<-interrupt.Done()
				return context.Canceled
			}))
		case trouble == 1:
			s.card.beforeCopy.Store(new(func(context.Context) error { return errLaunch }))
		case trouble == 2:
			e.SetSpillPolicy(memory.SpillPolicy{HostLimit: 20 * arrayBytes})
		}
		s.pool.OnWait(func() context.Context { return interrupt })
		part := step % len(s.data)
		next := add(s.sum, s.data[part])
		s.pool.Drain(0, next)
		err := Replace([]*Value{s.sum}, []*Value{next})
		s.pool.Drain(0)
		s.pool.OnWait(nil)
		cancel()
		s.card.beforeCopy.Store(nil)
		e.SetSpillPolicy(memory.SpillPolicy{})
		if err == nil {
			s.sum, want = next, want+int64(part)
		} else if !errors.Is(err, ErrInterrupted) && !errors.Is(err, errLaunch) && !errors.Is(err, alloc.ErrExhausted) {
			t.Errorf("step %d: %v", step, err)
		}
	}
	parking.Wait()
	if _, err := e.Park(context.Background(), 0); err != nil {
		t.Fatal(err)
	}
	spilled := map[*memory.Site]int64{}
	for _, parked := range e.parking.live {
		spilled[parked.use.Site] += parked.bytes
	}
	for site, bytes := range spilled {
		if site != nil && site.Spilled != bytes {
			t.Errorf("a site counts %d spilled bytes, and has %d", site.Spilled, bytes)
		}
	}
	assertAll(t, s.sum, want)
	assertNumbered(t, s.data)
}
