package estimate

import (
	"errors"
	"os"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"

	"gokernel/internal/compute/engine"
	"gokernel/interp/internal/ledger"
	"gokernel/interp/internal/lower"
	"gokernel/interp/internal/rt"
	"gokernel/interp/internal/source"
)

// A Pass is one run of the code on shapes alone. It is the only owner of the engine's fork.
//
// Code can only change what its notebook variables and its captured variables lead to. So that memory is saved when
// each function is first called, and put back at the end. Older goroutines pause meanwhile, since they would see it change.
type Pass struct {
	variation
	cell  *source.Cell
	fork  *engine.Fork
	root  *goroutine // never runs; it is the parent of those that have no other in the pass
	crew  crew
	ended chan struct{}
	// answers counts the calls in which compiled code has asked the cell for numbers. See callbacks.go.
	answers atomic.Int64

	mu     sync.Mutex
	probed map[*rt.Function]*rt.Function
	called map[*rt.Closure]bool
	saved  snapshot
	cuts   map[*probe]*cut // by the loop's header
	report Report
}

// A variation is how a pass differs from the first.
type variation struct {
	repeated bool     // so it must end before any effect that would do harm a second time
	turned   []choice // these go the other way
	doubted  []cut    // these loops get the thorough budget
	// trial, if not nil, sets the fork up for a question that the first passes have left open.
	trial func(*engine.Fork)
}

// play makes one pass.
func (v variation) play(run func(*Pass) Ending) *Report {
	p := &Pass{variation: v}
	var ending Ending
	if v.repeated {
		quietly(func() { ending = run(p) })
	} else {
		ending = run(p)
	}
	var r Report
	p.record(func(shown *Report) { r = *shown })
	r.Ending, r.variation = ending, v
	r.Partial = r.partial()
	return &r
}

// A Scope is the part of a notebook that a pass concerns.
type Scope struct {
	// Cell is the cell that is estimated, or nil for a function of one that is running.
	Cell *source.Cell
	// Variables are those that exist, and Declared those that the cell adds.
	Variables, Declared []ledger.Root
	// TakeBack undoes the cell's declarations, before older goroutines go on. It may be nil.
	TakeBack func()
}

// Run calls body on a fork of the engine, and then puts memory back as it was. The body runs the code with Start.
// If Run fails, it has called neither body nor TakeBack.
func (p *Pass) Run(scope Scope, body func()) error {
	p.cell, p.root, p.ended = scope.Cell, &goroutine{pass: p}, make(chan struct{})
	p.probed, p.called, p.saved, p.cuts = map[*rt.Function]*rt.Function{}, map[*rt.Closure]bool{}, *newSnapshot(), map[*probe]*cut{}
	resume, ok := rt.Pause(p.root)
	if !ok {
		return errors.New("an estimate cannot be made inside another")
	}
	defer resume()
	rt.AwaitPause()
	fork, err := engine.Current().Fork()
	if err != nil {
		return err
	}
	defer p.end(scope.TakeBack)
	fork.Unreached = unreached(scope)
	if p.trial != nil {
		p.trial(fork)
	}
	p.mu.Lock()
	p.fork = fork
	p.mu.Unlock()
	go p.explainStall(os.Stderr)
	fork.Run(body)
	return nil
}

// onFork reports whether the engine counts the calling goroutine as one of the fork's.
func (p *Pass) onFork() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.fork != nil && engine.Current() == p.fork.Engine
}

// unreached lets the fork's collections find the older tensors that the variables have ceased to reach.
// The garbage collector cannot, since the snapshot keeps them.
func unreached(scope Scope) func() []*engine.Value {
	before := ledger.Reached(scope.Variables)
	if len(before) == 0 {
		return nil
	}
	roots := append(scope.Variables, scope.Declared...)
	return func() (lost []*engine.Value) {
		from := slices.Clone(roots)
		for _, old := range rt.Logged() { // which a failed flush would put back
			from = append(from, ledger.Root{Memory: old})
		}
		now := ledger.Reached(from)
		for v := range before {
			if !now[v] {
				lost = append(lost, v)
			}
		}
		return lost
	}
}

// Start is run.Start inside the pass. The outcome comes once the goroutines that f started have ended or been stopped.
func (p *Pass) Start(run *rt.Run, f reflect.Value) <-chan rt.Outcome {
	returned, settled := run.Start(f, p.root), make(chan rt.Outcome, 1)
	go func() {
		outcome := <-returned
		if outcome.Stopped == nil {
			p.awaitGoroutines()
		}
		p.stopGoroutines()
		settled <- outcome
	}()
	return settled
}

func (p *Pass) end(takeBack func()) {
	p.stopGoroutines()
	p.mu.Lock()
	defer p.mu.Unlock()
	close(p.ended)
	p.report.work += passSteps + steps(p.saved.bytes/bytesPerStep) + steps(p.crew.cellSteps.Load()) + p.root.clock(p.fork.Mark())
	rt.Inspect(p.saved.restore)
	if takeBack != nil {
		takeBack()
	}
	p.report.Findings, p.report.cuts = p.fork.End(), p.sortedCuts()
}

func (p *Pass) hasEnded() bool {
	select {
	case <-p.ended:
		return true
	default:
		return false
	}
}

// withProbes gives the closure that is run in place of c, having saved all that it could change.
func (p *Pass) withProbes(c *rt.Closure) *rt.Closure {
	if c.Function.Hook == p.root {
		return c
	}
	if c.Function.Hook != nil {
		panic(rt.ErrForeignFunction)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.hasEnded() { // the goroutine has come back from compiled code too late, and is about to stop
		return c
	}
	if p.probed[c.Function] == nil {
		var variables []reflect.Value
		function, err := lower.Again(c.Function, func(code *lower.Code) lower.Hook {
			code.Function.Hook = p.root
			variables = append(variables, variablesOf(code)...)
			for _, block := range code.Source.Blocks {
				p.report.work += steps(len(block.Instrs)) * loweringSteps
			}
			return newEmitter(code)
		})
		p.require(err)
		p.save(variables)
		p.probed[c.Function] = function
	}
	if !p.called[c] {
		p.save(c.Captured)
		p.called[c] = true
	}
	return &rt.Closure{Function: p.probed[c.Function], Captured: c.Captured}
}

// Save saves a variable that is about to be changed from outside lowered code.
func (p *Pass) Save(variable reflect.Value) {
	p.mu.Lock()
	defer p.mu.Unlock()
	rt.Inspect(func() { p.report.Refusal = errors.Join(p.report.Refusal, p.saved.add(variable.Addr())) })
}

func (p *Pass) save(values []reflect.Value) {
	for _, v := range values {
		rt.Inspect(func() { p.require(p.saved.add(v)) })
	}
}

func (p *Pass) require(err error) {
	if err != nil {
		p.report.Refusal = err
		panic(err)
	}
}

// record changes the report under the pass's lock.
func (p *Pass) record(change func(*Report)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change(&p.report)
}
