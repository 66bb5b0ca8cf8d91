package estimate

import (
	"log"
	"os"
	"slices"
)

// Explore makes passes until each branch on tensor values has been tried both ways, and each loop whose
// cut left a doubt has been run in full. It returns the report of the pass that needs most memory.
// Only the first pass prints. For each pass, run prepares the code and calls [Pass.Run].
func Explore(run func(*Pass) Ending) *Report {
	var work steps
	var effects []effect
	pass := func(v variation) *Report {
		r := v.play(run)
		work, effects = work+r.work, withEffects(effects, r.effects...)
		return r
	}
	again := func(turned []choice, doubted []cut) *Report {
		return pass(variation{repeated: true, turned: turned, doubted: doubted})
	}
	first := pass(variation{})
	best, unfinished := first, false
	for tried := []choice{}; !best.final(); {
		i := slices.IndexFunc(best.choices, func(c choice) bool {
			return !slices.ContainsFunc(tried, c.same) && c.last >= 0 && (!c.moot || best.Failure != nil)
		})
		if i < 0 {
			break
		}
		if best.concurrent || work > exploring {
			unfinished = true
			break
		}
		next := best.choices[i]
		tried = append(tried, next)
		r := again(append(slices.Clip(best.turned), next), nil)
		unfinished = unfinished || r.unfinished
		if r.final() || r.supersedes(best, next) {
			if r.peak() > best.peak() { // a choice that led nowhere before may lead somewhere now
				tried = slices.Clone(r.turned)
			}
			best = r
		}
	}
	if !best.final() && (best.Failure == nil) == (first.Failure == nil) && best.peak() == first.peak() && best.Made <= first.Made {
		best = first
	}
	doubted := best.worthRepeating()
	if doubted != nil {
		best = again(best.turned, doubted)
	}
	if best.Failure == nil && best.turned != nil {
		best.avoided = first.Failure
	}
	best.effects, best.unfinished = effects, best.unfinished || unfinished
	best.Partial = best.partial()
	return best
}

// supersedes reports whether turning a choice has led further than the old pass went. It may take two turns
// to get on, so a tie also counts if it brings up a new choice, or has a test for NaN go as it would in a run.
func (r *Report) supersedes(old *Report, turned choice) bool {
	isNew := func(c choice) bool { return !slices.ContainsFunc(old.choices, c.same) }
	further := r.Made > old.Made || r.Made == old.Made && (turned.ofNaN || slices.ContainsFunc(r.choices, isNew))
	switch {
	case old.Failure != nil:
		return further || r.Failure == nil && (turned.ends || r.Made == old.Made)
	case r.Failure != nil, r.Made < old.Made && old.partial():
		return false
	}
	return r.peak() > old.peak() || r.peak() == old.peak() && further
}

// worthRepeating lists the cuts that may have misled, if running those loops in full would do no harm and fit the budget.
func (r *Report) worthRepeating() (doubted []cut) {
	if r.final() || r.unfinished || slices.ContainsFunc(r.effects, func(e effect) bool { return !e.repeatable() }) {
		return nil
	}
	for _, c := range r.cuts {
		if (r.Failure != nil || c.surprised || c.taped || c.growth > 0 && r.ReadExtrapolated) && c.saved > 0 && c.saved < float64(thorough) {
			doubted = append(doubted, c)
		}
	}
	return doubted
}

// quietly discards what f prints.
func quietly(f func()) {
	nowhere, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err == nil {
		stdout, stderr, logged := os.Stdout, os.Stderr, log.Writer()
		os.Stdout, os.Stderr = nowhere, nowhere
		log.SetOutput(nowhere)
		defer func() {
			os.Stdout, os.Stderr = stdout, stderr
			log.SetOutput(logged)
			_ = nowhere.Close()
		}()
	}
	f()
}
