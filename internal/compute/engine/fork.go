package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"weak"

	"gokernel/internal/device/cpu"
	"gokernel/internal/device/shapes"
	"gokernel/internal/memory"
	"gokernel/internal/memory/alloc"
)

// A Fork is an estimate in progress: an engine with the same planner and allocator as its parent,
// over devices that only count. Goroutines use it through Enter and Run. All others go on with the parent.
type Fork struct {
	*Engine
	// Unreached, if not nil, lists older values that the program no longer reaches. A collection cannot
	// find those, since its caller keeps them in order to put them back.
	Unreached func() []*Value

	parent   *Engine
	backends map[*deviceState]*shapes.Backend
	squeezed bool // see Squeeze

	// The fork's lock guards the rest.
	older       []weak.Pointer[Value] // the parent's values that it has copied
	locals      map[any]any           // see Local
	undo        []func()
	made        uint64 // see Mark
	values      uint64
	collections int
	sites       map[*memory.Site]*memory.Site // by the parent's
	findings    Findings
	ended       bool
}

// Fork begins an estimate, once any other has ended. The caller must End it.
func (e *Engine) Fork() (*Fork, error) {
	if e.fork != nil {
		return nil, errors.New("an estimate cannot be made inside another")
	}
	e.oneFork.Lock()
	f := &Fork{Engine: New(nil), parent: e, backends: map[*deviceState]*shapes.Backend{}, locals: map[any]any{}, sites: map[*memory.Site]*memory.Site{}}
	f.fork = f
	f.SetSpillPolicy(memory.SpillPolicy{Mode: memory.SpillOff})
	actual, err := e.chosenDevice()
	if err != nil {
		actual, f.findings.Unusable = e.newDevice("cpu", memory.OnDevice, cpu.Backend{}), err
	}
	f.main, f.host, f.parking = f.standIn(actual, actual.Name), f.standIn(e.host, "host"), f.standIn(e.parking, "host")
	f.copyLiveValues(actual)
	f.main.tally.Bound(actual.heap.Stats().Limit)
	f.host.tally.Bound(e.host.heap.Stats().Limit)
	f.attach()
	return f, nil
}

func (f *Fork) standIn(actual *deviceState, name string) *deviceState {
	b := shapes.New(actual.Executor, actual.heap.Stats().Reserved)
	d := f.newDevice(name, actual.heap.Location(), b)
	d.tally, f.backends[d] = d.heap.StartTally(b.Bound), b
	return d
}

// copyLiveValues copies all that holds memory, and what the caller has asked for and not flushed.
func (f *Fork) copyLiveValues(main *deviceState) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.parent.mu.Lock()
	defer f.parent.mu.Unlock()
	f.parent.weakenOwners() // or the fork could not collect their copies
	var live []*Value
	awaited := slices.Clone(currentPool().awaited)
	for _, d := range f.parent.devices() {
		for _, s := range d.live {
			if v := s.owner.Value(); v != nil {
				live = append(live, v)
			}
		}
	}
	f.main.pacer, f.host.pacer, f.parking.pacer = main.pacer, f.parent.host.pacer, f.parent.parking.pacer
	slices.SortFunc(live, func(a, b *Value) int {
		return cmp.Or(alloc.CompareSlabs(a.storage.block.Block, b.storage.block.Block), cmp.Compare(a.serial, b.serial))
	})
	for _, v := range slices.Concat(live, awaited) {
		if v.forked == nil {
			f.copyWithInputs(v)
		}
	}
	for _, v := range awaited {
		f.unpooled.await(v.forked)
	}
	actual := &f.parent.spill
	f.spill.flushes, f.spill.uses, f.spill.cellStart = actual.flushes, actual.uses, actual.cellStart
	f.spill.reachable = actual.reachable
}

// copyOf gives the fork's version of one of its parent's values.
func (f *Fork) copyOf(v *Value) *Value {
	if v.forked == nil {
		f.parent.mu.Lock()
		defer f.parent.mu.Unlock()
		f.copyWithInputs(v)
	}
	return v.forked
}

func (f *Fork) copyWithInputs(v *Value) {
	c := &Value{engine: f.Engine, dtype: v.dtype, host: v.host, shape: v.shape, origin: v.origin, serial: v.serial, state: v.state}
	c.storage, c.inputs = nil, nil
	for _, input := range v.inputs {
		if input.forked == nil {
			f.copyWithInputs(input)
		}
		c.inputs = append(c.inputs, input.forked)
	}
	if v.storage != nil {
		d := c.device()
		if v.isParked() {
			d = f.parking
		}
		d.give(c, d.tally.Copy(v.storage.block, c.label()))
		f.copySpillState(c.storage, v.storage)
	}
	v.forked, f.older = c, append(f.older, weak.Make(v))
}

// End gives the findings. Older values are as they were, and those that were made in the fork are unusable.
func (f *Fork) End() Findings {
	defer f.parent.oneFork.Unlock()
	f.detach()
	f.mu.Lock()
	findings, undo := f.findings, f.undo
	findings.Made, findings.Moved = f.made, f.moved()
	f.dropCopies()
	f.ended, f.undo, f.locals = true, nil, map[any]any{}
	f.mu.Unlock()

	findings.Device, findings.Host = f.demand(f.main), f.demand(f.host)
	f.trial.complete(&findings)
	findings.Untraced = f.family.inDoubt()
	findings.Partial = findings.Untraced
	for _, undo := range slices.Backward(undo) {
		undo()
	}
	if f.backends[f.main].Restore() {
		f.parent.closeIfUnused()
	}
	return findings
}

func (f *Fork) demand(d *deviceState) memory.Demand { return f.backends[d].Complete(d.tally.Demand()) }

// dropCopies also guards against goroutines that outlive the fork. One may yet store an older value
// without counting it in the parent, so then those are left to the collector.
func (f *Fork) dropCopies() {
	f.parent.mu.Lock()
	defer f.parent.mu.Unlock()
	for _, pointer := range f.older {
		if v := pointer.Value(); v != nil {
			v.forked = nil
			if f.pools > 0 {
				v.uses += 1 << 30
			}
		}
	}
	f.older = nil
}

// closeIfUnused gives back a context that was only opened to ask the libraries.
func (e *Engine) closeIfUnused() {
	_ = e.exclusively(context.Background(), func(context.Context) error { // the next use reports a device that is broken
		if e.main.heap.Stats().Reserved > 0 {
			return nil
		}
		return e.closeMainDevice()
	})
}

// setAside is a fork's part of a collection. It parks the values in no memory, so one that is used after all does come back.
func (f *Fork) setAside(unreached []*Value) {
	slices.SortFunc(unreached, func(a, b *Value) int { return cmp.Compare(a.serial, b.serial) })
	for _, v := range unreached {
		v = f.own(v)
		if v.storage != nil && !v.host && v.uses <= 0 {
			f.parking.adopt(v, &storage{device: f.parking})
		}
	}
}

func (f *Fork) levels() [3]memory.Level {
	return [3]memory.Level{f.main.level(), f.host.level(), f.parking.level()}
}

// countCollection follows one that began at the given levels.
func (f *Fork) countCollection(before [3]memory.Level) {
	if f.levels() != before {
		f.collections++
	} else if f.trial != nil {
		f.trial.fruitless++
	}
	if f.main.level() != before[0] {
		f.main.tally.Loosen()
	}
	if f.jobs == 0 { // or a flush may hold a layout that it could do without
		f.main.tally.Collected()
	}
}
