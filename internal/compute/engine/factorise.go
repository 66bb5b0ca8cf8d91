package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"gokernel/internal/device"
	"gokernel/internal/memory"
	"gokernel/internal/memory/alloc"
)

// maxFactorisations is more than a solver uses, and keeps a sweep over sizes from piling steps up.
const maxFactorisations = 64

// Factorise computes a factorisation at once, on its inputs' device. Each result's shape starts with batch, and none is empty.
// Besides the step's own errors it may return device.ErrHostOnly.
func Factorise(spec device.Factorisation, batch []int, inputs ...*Value) (results []*Value, err error) {
	p := currentPool()
	err = p.do(func() error {
		e := p.engine
		if inputs[0].host {
			return device.ErrHostOnly
		}
		if _, err := e.mainDevice(); err != nil {
			return err
		}
		f := &factoring{Pool: p, spec: spec}
		if err := f.prepare(); err != nil {
			return err
		}
		for _, input := range inputs {
			source := e.own(input).unreshaped()
			source.uses++ // so that no flush writes over it
			defer source.unuse()
			if err := p.ready(source); err != nil {
				return err
			}
			f.inputs = append(f.inputs, source)
		}
		e.collectIfDue()
		for _, factor := range spec.Factors() {
			v := &Value{dtype: factor.Type, shape: slices.Concat(batch, factor.Shape)}
			p.adopt(v)
			f.results = append(f.results, v)
		}
		err := e.spilling(p.context(), f.attempt)
		e.retryUnbounded(err, p.here(), func() { err = f.attempt(false) })
		if err == nil {
			results = f.results
			return nil
		}
		for _, v := range f.results {
			v.fail(err)
		}
		return err
	})
	return results, err
}

// A factoring is one call of Factorise. Its methods are called with the lock.
type factoring struct {
	*Pool
	spec            device.Factorisation
	on              *deviceState // which the step is for
	step            device.Step
	price           time.Duration
	inputs, results []*Value
}

// prepare finds the step. A new one has no price, since it may load a library and compile.
func (f *factoring) prepare() error {
	e, d, interrupt := f.engine, f.engine.main, f.context()
	f.on = d
	if step, known := d.factorisations[f.spec]; known {
		f.step, f.price = step, d.Rates.Time(f.spec.Cost())+step.Latency
		return nil
	}
	f.price = unpriced
	preparing := f.price
	if d.OnHost { // which only declines
		preparing = 0
	}
	if err := e.admit(interrupt); err != nil {
		return err
	}
	return e.perform(interrupt, &task{run: func(context.Context) error {
		return reservation{interrupt: interrupt}.forLibrary(d, func() (err error) {
			f.step, err = d.Prepare(f.spec)
			return err
		})
	}}, preparing)
}

// attempt takes all the memory, and runs the step.
func (f *factoring) attempt(evicts bool) error {
	e, d, interrupt := f.engine, f.on, f.context()
	if err := f.fetch(evicts); err != nil {
		return err
	}
	res := reservation{interrupt: interrupt, evicts: evicts, need: alloc.Share(f.step.WorkBytes)}
	for _, v := range slices.Concat(f.inputs, f.results) {
		res.need += alloc.Share(v.bytes())
	}
	var launch device.Launch
	var pinned []*storage
	for _, v := range f.inputs {
		v.storage.pin()
		e.spill.noteUse(v.storage, nil, 0)
		pinned, launch.Buffers = append(pinned, v.storage), append(launch.Buffers, v.storage.block.Address)
	}
	label := f.results[0].label()
	blocks := make([]memory.Block, len(f.results))
	run := func(ctx context.Context) (err error) {
		for i, v := range f.results {
			if blocks[i], err = res.allocate(d, v.bytes(), label); err != nil {
				return err
			}
			launch.Buffers = append(launch.Buffers, blocks[i].Address)
		}
		work, err := res.allocate(d, f.step.WorkBytes, memory.Label{Origin: label.Origin, Kind: memory.WorkArea})
		if err != nil {
			return err
		}
		defer d.free(work)
		launch.Work = work.Address
		return res.forLibrary(d, func() error { return f.launch(ctx, d, &launch, label.Origin) })
	}
	return e.perform(interrupt, &task{run: run, done: func(err error) {
		for i, v := range f.results {
			if err == nil {
				d.give(v, blocks[i])
			} else {
				d.free(blocks[i])
			}
		}
		for _, s := range pinned {
			s.unpin()
		}
		if _, broke := errors.AsType[device.Breakdown](err); err == nil || broke || errors.Is(err, device.ErrImprecise) {
			d.remember(f.spec, f.step)
		}
	}}, f.price)
}

// fetch waits until a job may start, with every input on the device.
func (f *factoring) fetch(evicts bool) (err error) {
	e, interrupt := f.engine, f.context()
	reader := &Value{origin: f.here()}
	reader.inputs = f.inputs
	reading := &run{engine: e, values: append(slices.Clip(f.inputs), reader)}
	for err == nil {
		if err := e.admit(interrupt); err != nil {
			return err
		}
		for _, v := range f.inputs {
			if v.err != nil {
				return v.err
			}
		}
		if e.main != f.on { // another has been selected meanwhile, and the host will do for this once
			return device.ErrHostOnly
		}
		if !slices.ContainsFunc(f.inputs, (*Value).isParked) {
			break
		}
		e.withPins(func() { err = reading.fetchInputs(interrupt, evicts) })
	}
	return err
}

// launch is called without the lock.
func (f *factoring) launch(ctx context.Context, d *deviceState, l *device.Launch, at memory.Origin) error {
	trace := f.engine.trace.Load()
	if trace == nil {
		return d.Run(ctx, &f.step, l)
	}
	took, err := d.Time(ctx, &f.step, l)
	trace.addStep(f.spec, "", []memory.Origin{at}, took)
	return err
}

// remember keeps a step that has run.
func (d *deviceState) remember(spec device.Factorisation, step device.Step) {
	if d.factorisations == nil || len(d.factorisations) >= maxFactorisations {
		d.factorisations = map[device.Factorisation]device.Step{}
	}
	d.factorisations[spec] = step
}

// forgetFactorisations is called without the lock.
func (e *Engine) forgetFactorisations() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.main.factorisations = nil
}
