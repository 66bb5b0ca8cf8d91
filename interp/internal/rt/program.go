package rt

import (
	"slices"
	"sync/atomic"
	"time"
)

// patience is how long a failed program waits for each of its two interrupts to be heeded.
const patience = time.Second

// A program is a cell's own goroutine and all that descend from it. As under go run, it fails if any of them does.
// The function of a tensor.Estimate is a program of its own.
type program struct {
	brake  *brake       // of the cell's own goroutine
	ended  chan Outcome // gets one value
	failed atomic.Bool

	// The roster's lock guards these.
	over    bool
	failure Outcome
}

// startProgram runs g as the first goroutine of a program.
func (g *goroutine) startProgram() <-chan Outcome {
	p := &program{brake: g.brake, ended: make(chan Outcome, 1)}
	g.program.Store(p)
	g.start(func() {
		p.awaitUnwinding(true)
		p.end(g.outcome)
	})
	return p.ended
}

// end gives the program's outcome, from that of its first goroutine.
func (p *program) end(outcome Outcome) {
	roster.Lock()
	defer roster.Unlock()
	if p.over {
		return
	}
	if p.failed.Load() {
		if p.failure.Panic != nil && outcome.Stopped != nil {
			p.failure.Panic.Mixed = p.failure.Panic.Mixed.and(outcome.Stopped.Mixed)
		}
		outcome = p.failure
	}
	p.over, p.failure = true, Outcome{}
	p.ended <- outcome
}

// fail ends the program for g's panic or exit. It reports false if that is too late, since
// the program has ended or is being interrupted. The program may be nil.
func (p *program) fail(g *goroutine) bool {
	roster.Lock()
	defer roster.Unlock()
	switch {
	case p == nil:
		return false
	case p.failed.Load() && g.cell != detached:
		return true // the first failure is the cause, and g was to stop anyway
	case p.over, p.brake.interrupts.Load() > 0:
		return false
	}
	p.failure = Outcome{Goroutine: new(g.started)}
	if failure := g.outcome.Panic; failure != nil {
		p.failure.Panic = new(*failure)
		p.failure.Panic.Trace = append(slices.Clip(failure.Trace), Caller{Position: g.started})
	} else {
		p.failure.Exit = &Exit{g.outcome.Exit.Code, append(slices.Clip(g.outcome.Exit.Trace), Caller{Position: g.started})}
	}
	p.failed.Store(true)
	p.interrupt(1)
	time.AfterFunc(patience, p.insist)
	return true
}

// interrupt allows no grace, since an iteration would go on without the failed goroutine's work.
// Like any interrupt, it spares coroutines and scheduled calls.
// The caller holds the roster's lock.
func (p *program) interrupt(count int32) {
	for g := range roster.members {
		if g.program.Load() == p && g.cell != detached {
			g.brake.raiseTo(count)
			g.brake.overdue.raise()
		}
	}
}

// insist ends a failed program whose first goroutine waits in a deferred call, or in compiled code.
func (p *program) insist() {
	roster.Lock()
	defer roster.Unlock()
	if !p.over {
		p.interrupt(2)
		time.AfterFunc(patience, func() { p.end(Outcome{}) })
	}
}
