package estimate

import (
	"cmp"
	"slices"

	"gokernel/internal/compute/engine"
	"gokernel/internal/memory"
	"gokernel/internal/memory/alloc"
)

// try follows the report's way through the code once more, quietly, on a fork that trial sets up.
// It returns nil if that would not be safe, or if the pass did not get as far as the report's.
func (r *Report) try(run func(*Pass) Ending, trial func(*engine.Fork), doubted ...cut) *Report {
	if r.final() || r.Failure != nil || r.concurrent {
		return nil
	}
	t := variation{repeated: true, turned: r.turned, doubted: slices.Concat(r.doubted, doubted), trial: trial}.play(run)
	if t.Interrupted {
		r.Ending = t.Ending
	}
	if t.unfinished && t.Made == r.Made { // it ended at a side effect, after all the work on tensors
		t.unfinished, t.Failure = false, nil
		t.Partial = t.partial()
	}
	if t.final() || t.Failure != nil || t.unfinished {
		return nil
	}
	return t
}

// FindLeast finds the least limit under which the code runs.
//
// That is what the report's pass reserved, unless it had garbage or roomy layouts. Then further passes run
// under a limit that rises when it must. Each rise takes a collection, so they start as near the answer as is known.
func (r *Report) FindLeast(run func(*Pass) Ending) {
	page := alloc.Footprint(1)
	low, high := r.Device.Floor, r.Device.Needed
	if !r.Device.Loose {
		low = high
	}
	var work steps
	for start := high - page; low < high && work < exploring && !r.Partial; {
		t := r.try(run, func(f *engine.Fork) { f.Squeeze(start) })
		if t == nil || t.Partial || t.Device.Floor <= low && t.Device.Needed >= high {
			break
		}
		low, high, work = max(low, t.Device.Floor), min(high, t.Device.Needed), work+t.work
		switch {
		case !t.Device.Loose:
			low = high
		case t.Device.Needed > start: // the limit rose too often, and was lifted
			start = low + (high-low)/page/2*page
		default:
			start = low
		}
	}
	r.Least, r.LeastIsExact = high, low >= high
	if r.LeastIsExact && r.Device.Loose && r.Device.Scattered && !r.Partial {
		r.confirmLeast(run, work)
	}
}

// confirmLeast is for code whose small tensors are packed differently under each limit. It searches outwards
// from Least for a limit under which the code runs, and a page below which it does not.
func (r *Report) confirmLeast(run func(*Pass) Ending, work steps) {
	page := alloc.Footprint(1)
	var fails, runs int64 // the second is 0 until one is found
	for limit, step := r.Least, page; runs != fails+page; step *= 2 {
		t := r.try(run, func(f *engine.Fork) { f.Confine(limit) })
		if t == nil || t.Partial || work >= exploring {
			r.Least, r.LeastIsExact = cmp.Or(runs, r.Device.Needed), false
			return
		}
		work += t.work
		if t.Device.Overflowed {
			fails = limit
		} else {
			runs = limit
		}
		switch {
		case runs == 0:
			limit += step
		case fails == 0:
			limit = max(limit-step, page)
		default:
			limit = fails + (runs-fails)/page/2*page
		}
	}
	r.Least = runs
}

// TrySpilling sets the report's Spilling. If the code does not fit, a further pass runs it with the real spiller.
func (r *Report) TrySpilling(run func(*Pass) Ending) {
	r.Spilling = r.Prospect()
	if r.Spilling.Outcome != memory.Untried {
		return
	}
	t := r.try(run, (*engine.Fork).Spill)
	if t != nil && t.Partial && !r.Partial && r.doubted == nil && t.worthRepeating() != nil {
		t = r.try(run, (*engine.Fork).Spill, t.worthRepeating()...)
	}
	switch {
	case t == nil:
	case t.HostRoom > 0:
		r.Spilling = memory.Prospect{Outcome: memory.ShareTooSmall, At: t.Device.OverflowLine, HostRoom: t.HostRoom}
	case t.Device.Overflowed:
		r.Spilling = memory.Prospect{Outcome: memory.OperandsTooMany, At: t.Device.OverflowLine}
	case !t.HostFits():
		r.Spilling.Outcome = memory.NoHostLeft
	default:
		r.Spilling = t.traffic()
		r.Spilling.Partial = r.Partial || t.Partial
	}
}

// traffic describes a trial of spilling that has run to its end.
func (r *Report) traffic() memory.Prospect {
	p := memory.Prospect{Outcome: memory.Runs, Moved: r.Moved}
	if r.NeedsSpillOn {
		p.Outcome = memory.RunsIfOn
	}
	if b := r.busiest; b.iterations > 0 {
		p.EachIteration, p.Loop = (b.bytes+b.iterations/2)/b.iterations, b.at.String()
	}
	// A backward pass is not extrapolated, so an iteration around a tape that was cut moves too little.
	if r.trafficUnknown || slices.ContainsFunc(r.cuts, func(c cut) bool { return c.taped }) {
		p.Moved, p.EachIteration = memory.Unknown, memory.Unknown
	} else if p.EachIteration > 0 && (r.Partial || slices.ContainsFunc(r.cuts, func(c cut) bool { return c.uncounted })) {
		p.Moved = memory.Unknown
	}
	return p
}
