package rt

import (
	"errors"
	"os"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"

	"gokernel/internal/compute/engine"
	"gokernel/interp/internal/snapshot"
	"gokernel/interp/internal/source"
	"gokernel/interp/internal/stride"
)

// A Rehearsal is the part of an estimate that concerns lowered code.
//
// Its goroutines run the twin of each function, which has probes, so the usual code pays nothing for them.
// Code can only change what its notebook variables and its captured ones lead to, so that is saved as
// each function is first called, and put back at the end. Older goroutines wait meanwhile, since they would see it.
type Rehearsal struct {
	*engine.Fork
	leave     func()
	variation Variation
	loops     *stride.Watcher
	ended     chan struct{}

	mu     sync.Mutex
	twins  map[*Function]*Function
	called map[*Closure]bool
	saved  *snapshot.Snapshot
	seen   Observations
}

// A Variation is how a rehearsal differs from the first of the same code.
type Variation struct {
	// Again has it end before any effect that must not be repeated.
	Again  bool
	Turned []Choice
	// Doubted cuts are made again only if their loops take many seconds.
	Doubted []stride.Cut
}

// Observations are what a rehearsal has shown.
type Observations struct {
	engine.Findings
	Cuts     []stride.Cut
	Choices  []Choice
	Branches []source.Position // the lines of the choices, or the notebook's lines that led to them
	Effects  []Effect
	Stopped  []source.Position // where the goroutines were started that were still running at the end
	// Concurrent says that a goroutine other than the cell's had a choice or an effect, so it is not safe to vary.
	Concurrent bool
	// Unfinished says that a variation could not be followed to its end.
	Unfinished bool
	// Refusal is why the code could not be rehearsed, even if it has recovered from that.
	Refusal error
}

var rehearsal atomic.Pointer[Rehearsal]

// Rehearse begins a rehearsal for the goroutines that the caller starts. The caller must End it.
func Rehearse(variation Variation) (r *Rehearsal, err error) {
	r = &Rehearsal{variation: variation, ended: make(chan struct{}), twins: map[*Function]*Function{}, called: map[*Closure]bool{}, saved: snapshot.New()}
	if !rehearsal.CompareAndSwap(nil, r) {
		return nil, errors.New("an estimate cannot be made inside another")
	}
	awaitOthers()
	if r.Fork, err = engine.Current().Fork(); err != nil {
		r.resumeOthers()
		return nil, err
	}
	r.leave = r.Enter()
	r.loops = stride.NewWatcher(r.Fork, variation.Doubted)
	go r.explainStall(os.Stderr)
	return r, nil
}

// End stops the rehearsal's goroutines, calls takeBack, puts memory back as it was, and lets the older goroutines go on.
func (r *Rehearsal) End(takeBack func()) Observations {
	defer r.resumeOthers()
	r.stopGoroutines()
	r.mu.Lock()
	defer r.mu.Unlock()
	Inspect(r.saved.Restore)
	takeBack()
	r.leave()
	r.seen.Findings, r.seen.Cuts = r.Fork.End(), r.loops.Cuts()
	return r.seen
}

// callersRehearsal is the one that the calling goroutine is in, or nil.
func callersRehearsal() *Rehearsal {
	if r := rehearsal.Load(); r != nil && r.Fork != nil && r.Engine == engine.Current() {
		return r
	}
	return nil
}

// twin gives the closure that is run in place of c, having saved all that it could change.
func (r *Rehearsal) twin(c *Closure) *Closure {
	if c.Function.Twin == nil {
		return c
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if rehearsal.Load() != r { // its goroutine is late, and is stopping
		return c
	}
	if r.twins[c.Function] == nil {
		function, variables, err := c.Function.Twin()
		r.require(err)
		r.save(variables)
		r.twins[c.Function] = function
	}
	if !r.called[c] {
		r.save(c.Captured)
		r.called[c] = true
	}
	return &Closure{Function: r.twins[c.Function], Captured: c.Captured}
}

// Save saves a variable that is about to be changed from outside lowered code.
func (r *Rehearsal) Save(variable reflect.Value) {
	r.mu.Lock()
	defer r.mu.Unlock()
	Inspect(func() { r.seen.Refusal = errors.Join(r.seen.Refusal, r.saved.Add(variable.Addr())) })
}

func (r *Rehearsal) save(values []reflect.Value) {
	for _, v := range values {
		Inspect(func() { r.require(r.saved.Add(v)) })
	}
}

func (r *Rehearsal) require(err error) {
	if err != nil {
		r.seen.Refusal = err
		panic(err)
	}
}

func (g *goroutine) estimate(f func()) (engine.Findings, []string) {
	if g.number != 0 || g.rehearsal != nil {
		panic(errors.New("tensor.Estimate cannot be called inside an estimate, nor on a goroutine that a cell has started"))
	}
	g.top.Flush()
	return g.cell.Estimator(f)
}

// Adopt ends the calling goroutine's call as another goroutine ended, which ran part of it.
func Adopt(outcome Outcome) {
	g := current()
	switch {
	case outcome.Panic != nil:
		g.raised = &Panic{Value: outcome.Panic.Value, Trace: slices.Concat(outcome.Panic.Trace, g.top.traceback())}
		panic(outcome.Panic.Value)
	case outcome.Exit != nil:
		OSExit(outcome.Exit.Code)
	case outcome.Stopped != nil:
		g.top.stop(false)
	}
}
