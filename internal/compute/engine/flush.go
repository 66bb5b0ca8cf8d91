package engine

import "slices"

// Flush queues the work for every pending value that the goroutine has held. If that fails, none of them is
// ever computed, and the error is a *ComputeError.
func Flush() error {
	mu.Lock()
	defer mu.Unlock()
	return flush(nil)
}

// flush also computes wanted, unless that is nil.
func flush(wanted *Value) error { return flushReleasing(wanted, nil) }

// flushReleasing is flush for a caller that gives up a use of some values if it succeeds.
func flushReleasing(wanted *Value, released []*Value) (err error) {
	pool := currentPool()
	defer func() { pool.noteFlush(err != nil) }()
	targets := pool.takeTargets(wanted)
	if len(targets) == 0 {
		return nil
	}
	failure := compute(targets, slices.Concat(pool.expendable(), released))
	if failure != nil && makeRoom(failure, failure.Origin) {
		failure = compute(targets, slices.Concat(pool.expendable(), released))
	}
	if failure == nil {
		return nil
	}
	for _, v := range targets {
		v.fail(&UncomputedError{failure})
	}
	return failure
}

func (p *Pool) takeTargets(wanted *Value) (targets []*Value) {
	for _, v := range p.awaited {
		v.awaitedBy = nil
		if v.recipe != nil && v.holds > 0 && v != wanted {
			targets = append(targets, v)
		}
	}
	clear(p.awaited)
	p.awaited = p.awaited[:0]
	if wanted != nil && wanted.recipe != nil {
		targets = append(targets, wanted)
	}
	return targets
}

// compute is a transaction: it compiles, and gets all its memory, before it overwrites anything.
func compute(targets, expendable []*Value) *ComputeError {
	for _, d := range allDevices() {
		d.collectIfGrown()
	}
	g, failure := gather(targets, expendable)
	if failure != nil {
		return failure
	}
	defer g.recycle()
	p, failure := planFor(g)
	if failure != nil {
		return failure
	}
	r := run{plan: p, values: g.values, blocks: make([]block, len(p.slots))}
	defer r.freeUnclaimed()
	if failure = r.reserveOrShrink(g); failure == nil {
		failure = r.launch()
	}
	if failure == nil {
		r.commit()
	}
	return failure
}

// maxPlans has room for an unrolled solver whose iterations all differ, and bounds a program whose graphs never repeat.
const maxPlans = 1024

// plans are by the key of a graph. Their steps belong to the back ends' open contexts and libraries.
var plans = map[string]*plan{}

func planFor(g *graph) (p *plan, failure *ComputeError) {
	if p = plans[string(g.key)]; p != nil {
		return p, nil
	}
	if p, failure = newPlan(g, anyWork); failure != nil {
		return nil, failure
	}
	if len(plans) == maxPlans {
		clear(plans)
	}
	plans[string(g.key)] = p
	return p, nil
}

// device is where v lives. A value cannot be made before its device has been chosen.
func (v *Value) device() *device {
	if v.host {
		return hostDevice
	}
	return mainDevice
}

// Wait returns when the device has finished the work that has been queued.
func Wait() error {
	mu.Lock()
	defer mu.Unlock()
	if mainDevice == nil {
		return nil
	}
	return mainDevice.backend.Wait()
}
