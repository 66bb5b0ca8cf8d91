package engine

import (
	"errors"
	"time"

	"gokernel/internal/alloc"
	"gokernel/internal/backend"
)

// Flush queues the work for every value that is held and pending. If that fails, none of them is
// ever computed, and the error is a *ComputeError.
func Flush() error {
	mu.Lock()
	defer mu.Unlock()
	return flush(nil)
}

// flush also computes wanted, unless that is nil.
func flush(wanted *Value) (err error) {
	defer func() { settleCheckpoints(err != nil) }()
	targets := takeTargets(wanted)
	if len(targets) == 0 {
		return nil
	}
	p, failure := newPlan(targets)
	if failure == nil {
		failure = p.run()
	}
	if failure == nil {
		p.commit()
		return nil
	}
	for _, v := range targets {
		v.fail(&UncomputedError{failure})
	}
	return failure
}

func takeTargets(wanted *Value) (targets []*Value) {
	for _, v := range awaited {
		v.awaited = false
		if v.recipe != nil && v.holds > 0 && v != wanted {
			targets = append(targets, v)
		}
	}
	clear(awaited)
	awaited = awaited[:0]
	if wanted != nil && wanted.recipe != nil {
		targets = append(targets, wanted)
	}
	return targets
}

// run queues the steps. Each gets its memory just before, and a temporary's is reused after its last reader.
func (p *plan) run() *ComputeError {
	for _, d := range allDevices() {
		d.collectIfGrown()
	}
	for i, s := range p.steps {
		if failure := s.run(); failure != nil {
			for _, done := range p.steps[:i+1] {
				for _, out := range done.outputs {
					out.freeBlock()
				}
			}
			return failure
		}
		for _, n := range s.lastReaderOf {
			n.freeBlock()
		}
	}
	return nil
}

func (s *step) run() *ComputeError {
	d := s.outputs[0].device()
	buffers := make([]alloc.Address, 0, len(s.inputs)+len(s.outputs))
	for _, n := range s.inputs {
		if err := n.unpark(); err != nil {
			return &ComputeError{s.outputs[0].origin, err}
		}
		buffers = append(buffers, n.address())
	}
	for _, n := range s.outputs {
		var err error
		if n.block, err = d.allocate(n.bytes(), n.origin); err != nil {
			return &ComputeError{n.origin, err}
		}
		buffers = append(buffers, n.block.Address)
	}
	if err := d.queue(s, buffers); err != nil {
		return &ComputeError{s.outputs[0].origin, err}
	}
	return nil
}

func (d *device) queue(s *step, buffers []alloc.Address) error {
	d.lastUsed = time.Now()
	var ready backend.Step
	err := d.withRoom(0, func() (err error) {
		ready, err = s.prepare(d.backend)
		return err
	})
	if err != nil {
		return err
	}
	work, err := d.allocate(ready.WorkBytes, s.outputs[0].origin)
	if err != nil {
		return err
	}
	defer d.free(work)
	return d.withRoom(0, func() error { return ready.Run(buffers, work.Address) })
}

// commit turns the values that are still referenced into computed ones, which lets go of their inputs.
func (p *plan) commit() {
	var computed []*Value
	for _, s := range p.steps {
		for _, n := range s.outputs {
			if n.outlives {
				n.device().give(n.Value, n.block)
				computed = append(computed, n.Value)
			}
		}
	}
	for _, v := range computed {
		v.dropRecipe()
	}
}

func (n *node) freeBlock() {
	n.device().free(n.block)
	n.block = block{}
}

func (n *node) address() alloc.Address {
	if n.storage != nil {
		return n.storage.block.Address
	}
	return n.block.Address
}

// device is where v lives. A value cannot be made before its device has been chosen.
func (v *Value) device() *device {
	if v.host {
		return hostDevice
	}
	return mainDevice
}

// Wait computes what is pending and returns when the device has finished it.
func Wait() error {
	mu.Lock()
	defer mu.Unlock()
	err := flush(nil)
	if mainDevice != nil {
		err = errors.Join(err, mainDevice.backend.Wait())
	}
	return err
}
