package estimate

import (
	"gokernel/internal/compute/engine"
	"gokernel/internal/memory/alloc"
)

// try follows the report's way through the code once more, quietly, on a fork that trial sets up.
// It returns nil if that would not be safe, or if the pass did not get as far as the report's.
func (r *Report) try(run func(*Pass) Ending, trial func(*engine.Fork)) *Report {
	if r.final() || r.Failure != nil || r.concurrent {
		return nil
	}
	t := variation{repeated: true, turned: r.turned, doubted: r.doubted, trial: trial}.play(run)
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
}
