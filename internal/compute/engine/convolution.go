package engine

import (
	"errors"
	"maps"
	"math"

	backend "gokernel/internal/device"
	"gokernel/internal/memory/alloc"
)

// convolution is a library recipe with a choice of methods, which trade a work area for speed.
type convolution backend.Convolution

// Convolve computes one array of a convolution from the other two.
func Convolve(a, b *Value, spec backend.Convolution, shape []int) *Value {
	return derive(spec.Type, shape, convolution(spec), a, b)
}

// anyWork leaves convolutions their fastest methods.
const anyWork = math.MaxInt64

func (c convolution) prepare(b backend.Backend) (backend.Step, error) {
	return b.Convolve(backend.Convolution(c), anyWork)
}

func (c convolution) describe(g *graph) {
	g.put('k', int(c.Unknown), c.Batch, c.In, c.Out, c.Groups)
	for _, extent := range []backend.Extent{c.Size, c.Kernel, c.Stride, c.Padding, c.Dilation} {
		g.put(extent[:]...)
	}
	if c.TF32 {
		g.put('T')
	}
}

func prepareLibrary(r library, b backend.Backend, maxWork int64) (backend.Step, error) {
	if c, ok := r.(convolution); ok {
		return b.Convolve(backend.Convolution(c), maxWork)
	}
	return r.prepare(b)
}

// reserveOrShrink gets a run its memory. While there is too little, it plans again with smaller work
// areas for the convolutions. Such a plan is cached only if it fits, and until there may be more room.
func (r *run) reserveOrShrink(g *graph) *ComputeError {
	for {
		failure := r.reserve()
		if failure == nil {
			if r.maxWork != anyWork {
				plans[string(g.key)] = r.plan
			}
			return nil
		}
		if r.maxWork != anyWork {
			delete(plans, string(g.key))
		}
		largest := r.largestShrinkableWork()
		if largest == 0 || !errors.Is(failure, alloc.ErrExhausted) || r.rehearsedInVain() {
			return failure
		}
		r.freeUnclaimed()
		clear(r.blocks)
		smaller, failure := newPlan(g, largest/2)
		if failure != nil {
			return failure
		}
		r.plan, r.blocks = smaller, make([]block, len(smaller.slots))
	}
}

// largestShrinkableWork passes over the work areas beyond the plan's bound, which are as small as they get.
func (r *run) largestShrinkableWork() (largest int64) {
	for _, s := range r.steps {
		if _, ok := r.values[s.result].recipe.(convolution); ok && s.WorkBytes <= r.maxWork {
			largest = max(largest, s.WorkBytes)
		}
	}
	return largest
}

// forgetShrunkPlans lets convolutions try their fastest methods again.
func forgetShrunkPlans() {
	maps.DeleteFunc(plans, func(_ string, p *plan) bool { return p.maxWork != anyWork })
}
