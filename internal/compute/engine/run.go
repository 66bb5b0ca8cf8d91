package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"gokernel/internal/compute/planner"
	"gokernel/internal/device"
	"gokernel/internal/device/op"
	"gokernel/internal/memory"
	"gokernel/internal/memory/alloc"
)

// longestFinish is the price of the longest flush that Finish lets go on after an interrupt.
const longestFinish = 5 * time.Second

// A run is the job of one flush: a layout, applied to one graph.
type run struct {
	engine *Engine

	// These do not change while it works, and are all that it reads of its values but their origins.
	values  []*Value
	sources []source
	graph   planner.Graph
	edges   []int    // that the nodes' Inputs are parts of
	recent  []*Value // room for sortValues, which leaves it empty
	// These list nodes: those that were asked for, those without a recipe, and those whose recipes may have parameters.
	targets, computed, variable []int

	layout *planner.Layout
	blocks []memory.Block // by slot
	launch device.Launch
	progress
}

// A source is what a value had when the run claimed it.
type source struct {
	storage *storage // pinned, or nil
	op      *op.Op   // if its recipe applies one
	readers int32
	kind    memory.Kind
	// restorable says that it must outlive an abandoned flush, for its own sake or a reader's.
	wantedBack, restorable bool
}

type progress struct {
	reservation
	finish   bool
	launched int // steps

	// The engine's lock guards these.
	committed bool // it is past the point of no return
	abandoned bool
	detached  bool // it was interrupted too late, and goes on alone
}

func (r *run) work(ctx context.Context) error {
	if err := r.reserveOrShrink(ctx); err != nil {
		return err
	}
	if r.evicts {
		r.engine.mu.Lock()
		r.prefetch(r.interrupt)
		r.engine.mu.Unlock()
	}
	noReturn := r.layout.NoReturn
	if r.finish && r.layout.Price <= longestFinish {
		noReturn = 0
	}
	for i := range r.layout.Steps {
		if ctx.Err() != nil || i == noReturn && !r.commit() {
			return ErrInterrupted
		}
		if err := r.launchStep(ctx, &r.layout.Steps[i]); err != nil {
			return r.failure(r.layout.Steps[i].Result, err)
		}
		r.launched++
	}
	return nil
}

func (r *run) failure(value int, err error) error {
	return interruptedOr(&ComputeError{r.values[value].origin, err})
}

// reserveOrShrink gets the run a layout and its memory. While there is too little, it tries more frugal
// layouts. One of those is cached only if it fits, and until there may be more room.
func (r *run) reserveOrShrink(ctx context.Context) (err error) {
	plans, isNew := r.engine.plans, r.layout == nil
	for options := r.engine.firstOptions(); ; isNew = true {
		if isNew {
			if r.layout, err = plans.Lay(&r.graph, preparer{ctx, r}, options); err != nil {
				return err
			}
		}
		err = r.reserve(ctx)
		if frugal := r.layout.Options != planner.Usual; frugal && err != nil {
			plans.Forget(&r.graph)
		} else if isNew {
			plans.Keep(&r.graph, r.layout)
		}
		if !errors.Is(err, alloc.ErrExhausted) {
			return err
		}
		var more bool
		if options, more = r.layout.Frugal(); !more || !r.layout.Spared && r.hopeless() {
			return err
		}
		r.freeUnclaimed()
	}
}

// preparer implements planner.Devices.
type preparer struct {
	ctx context.Context
	*run
}

func (p preparer) Rates(value int) device.Rates { return p.values[value].device().Rates }

func (p preparer) Expect(result int, kernel device.Kernel) {
	p.values[result].device().With(func(b device.Backend) {
		if compiler, ok := b.(device.Compiler); ok {
			compiler.CompileAhead(kernel)
		}
	})
}

func (p preparer) Prepare(result int, spec device.Spec) (step device.Step, err error) {
	if p.ctx.Err() != nil {
		return step, ErrInterrupted
	}
	d := p.values[result].device()
	err = reservation{interrupt: p.interrupt, evicts: p.evicts}.forLibrary(d, func() (err error) {
		step, err = d.Prepare(spec)
		return err
	})
	if err != nil {
		return step, p.failure(result, err)
	}
	return step, nil
}

// reserve gets every slot its memory.
func (r *run) reserve(ctx context.Context) (err error) {
	r.blocks = slices.Grow(r.blocks, len(r.layout.Slots))[:len(r.layout.Slots)]
	if r.evicts {
		r.need = r.layout.DeviceBytes
	}
	for i := range r.layout.Slots {
		s := &r.layout.Slots[i]
		if s.Existing {
			r.blocks[i] = r.sources[s.First].storage.block
			continue
		}
		v, source := r.values[s.First], r.sources[s.First]
		if ctx.Err() != nil { // the host takes most of a second to map a GiB
			return ErrInterrupted
		}
		if s.IsWork {
			source.kind = memory.WorkArea
		}
		if r.blocks[i], err = r.allocate(v.device(), s.Bytes, memory.Label{Origin: v.origin, Kind: source.kind}); err != nil {
			return r.failure(s.First, err)
		}
	}
	return nil
}

// freeUnclaimed frees the slots that were reserved and that no value has kept.
func (r *run) freeUnclaimed() {
	for i, b := range r.blocks {
		if s := &r.layout.Slots[i]; !s.Existing {
			r.values[s.First].device().free(b)
		}
	}
	clear(r.blocks)
	r.blocks = r.blocks[:0]
}

func (r *run) launchStep(ctx context.Context, s *planner.Step) error {
	l := &r.launch
	l.Buffers, l.Work, l.Params = l.Buffers[:0], 0, s.Params(l.Params[:0], &r.graph)
	for _, slot := range s.Buffers {
		l.Buffers = append(l.Buffers, r.blocks[slot].Address)
	}
	if s.Work != planner.None {
		l.Work = r.blocks[s.Work].Address
	}
	d := r.values[s.Result].device()
	return reservation{interrupt: ctx}.forLibrary(d, func() error {
		if trace := r.engine.trace.Load(); trace != nil {
			return trace.step(ctx, r, s)
		}
		return d.Run(ctx, &s.Step, l)
	})
}

// commit passes the point of no return, unless the run has been abandoned.
func (r *run) commit() bool {
	r.engine.mu.Lock()
	defer r.engine.mu.Unlock()
	r.committed = !r.abandoned
	return r.committed
}

// abandon fails the held targets at once: what only they needed may have been written over already.
func (r *run) abandon() bool {
	if r.committed {
		r.detached = true
		return false
	}
	r.abandoned = true
	r.unclaim()
	for i := range r.values {
		if r.graph.Nodes[i].Role == planner.Target && !r.sources[i].restorable {
			failInterrupted(r.values[i : i+1])
		}
	}
	r.engine.wake()
	return true
}

func (r *run) end(err error) {
	r.unclaim()
	switch {
	case r.abandoned:
	case err == nil:
		r.keepResults()
	default:
		r.failOverwritten(err)
	}
	r.freeUnclaimed()
	r.unpin()
	r.forget()
}

// keepResults turns the values that are still referenced into computed ones, which lets go of their inputs.
func (r *run) keepResults() {
	if f := r.engine.fork; f != nil {
		f.noteFlush(r)
	}
	spill := &r.engine.spill
	spill.flushes++
	sites := spill.sitesOf(r)
	for _, i := range r.computed {
		if s := r.sources[i].storage; s != nil {
			spill.noteUse(s, sites, i)
		}
	}
	for i, s := range r.layout.Slots {
		if s.Result == planner.None || r.values[s.Result].err != nil { // another goroutine may have released it meanwhile
			continue
		}
		if s.Existing {
			r.sources[s.First].storage.block = memory.Block{} // it changes hands
		}
		v := r.values[s.Result]
		v.device().give(v, r.blocks[i])
		spill.noteUse(v.storage, sites, s.Result)
		r.blocks[i] = memory.Block{}
	}
	for _, s := range r.layout.Slots {
		if s.Existing && s.FirstWrite < r.launched {
			r.values[s.First].fail(errReleased)
		}
		if s.Result != planner.None {
			r.values[s.Result].dropRecipe()
		}
	}
}

// failOverwritten is for a step that fails although it was prepared. What earlier steps wrote over cannot be restored.
func (r *run) failOverwritten(err error) {
	failure, ok := errors.AsType[*ComputeError](err)
	if !ok {
		failure = &ComputeError{Err: err}
	}
	for i := range r.blocks {
		if s := r.layout.Slots[i]; s.Existing && s.FirstWrite < r.launched {
			r.values[s.First].fail(&UncomputedError{failure})
		}
	}
	for i, v := range r.values {
		if r.detached && r.graph.Nodes[i].Role == planner.Target { // nobody else is left to tell them
			v.fail(&UncomputedError{failure})
		}
	}
}
