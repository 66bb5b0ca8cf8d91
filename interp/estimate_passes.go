package interp

import (
	"log"
	"os"
	"slices"
	"time"

	"gokernel/interp/internal/rt"
	"gokernel/interp/internal/stride"
)

// exploring is the time after which an estimate tries no more ways through its branches.
const exploring = 5 * time.Second

// A pass is one rehearsal of some code.
type pass struct {
	rt.Observations
	turned      []rt.Choice
	failure     error // why it did not come to its end
	outcome     rt.Outcome
	interrupted bool
	// avoided is how the first pass failed, if this one did not.
	avoided error
}

func (p *pass) final() bool { return p.interrupted || p.Refusal != nil }
func (p *pass) peak() int64 { return p.Device.Peak + p.Host.Peak }

// explore rehearses code until its branches on tensor values have been tried both ways, and its doubtful
// cuts made good. It returns the pass that needs most. Only the first is seen or heard.
func explore(rehearse func(rt.Variation) pass) pass {
	start, first := time.Now(), rehearse(rt.Variation{})
	best, effects, unfinished := first, first.Effects, false
	again := func(turned []rt.Choice, doubted []stride.Cut) (p pass) {
		quietly(func() { p = rehearse(rt.Variation{Again: true, Turned: turned, Doubted: doubted}) })
		p.turned, effects = turned, rt.WithEffects(effects, p.Effects...)
		return p
	}
	for tried := []rt.Choice{}; !best.final(); {
		i := slices.IndexFunc(best.Choices, func(c rt.Choice) bool {
			return !slices.ContainsFunc(tried, c.Same) && c.Last >= 0 && (!c.Moot || best.failure != nil)
		})
		if i < 0 {
			break
		}
		if best.Concurrent || time.Since(start) > exploring {
			unfinished = true
			break
		}
		choice := best.Choices[i]
		tried = append(tried, choice)
		p := again(append(slices.Clip(best.turned), choice), nil)
		if unfinished = unfinished || p.Unfinished; p.final() || p.supersedes(&best, choice) {
			if p.peak() > best.peak() { // what led nowhere before may do so now
				tried = slices.Clone(p.turned)
			}
			best = p
		}
	}
	if !best.final() && (best.failure == nil) == (first.failure == nil) && best.peak() == first.peak() && best.Made <= first.Made {
		best = first
	}
	if doubted := best.worthRepeating(); doubted != nil {
		best = again(best.turned, doubted)
	}
	if best.failure == nil && best.turned != nil {
		best.avoided = first.failure
	}
	best.Effects, best.Unfinished = effects, best.Unfinished || unfinished
	return best
}

// supersedes reports whether turning a choice has led further. It may take two turns to get on, so a
// tie counts if it brings up another choice, or has a test for NaN go as it would in a run.
func (p *pass) supersedes(old *pass, turned rt.Choice) bool {
	isNew := func(c rt.Choice) bool { return !slices.ContainsFunc(old.Choices, c.Same) }
	further := p.Made > old.Made || p.Made == old.Made && (turned.OfNaN || slices.ContainsFunc(p.Choices, isNew))
	switch {
	case old.failure != nil:
		return further || p.failure == nil && (turned.Ends || p.Made == old.Made)
	case p.failure != nil, p.Made < old.Made && isPartial(old.Observations):
		return false
	}
	return p.peak() > old.peak() || p.peak() == old.peak() && further
}

// worthRepeating lists the cuts that may have misled, if running those loops in full would do no harm and not take long.
func (p *pass) worthRepeating() (doubted []stride.Cut) {
	if p.final() || p.Unfinished || slices.ContainsFunc(p.Effects, func(e rt.Effect) bool { return !e.Repeatable() }) {
		return nil
	}
	for _, c := range p.Cuts {
		if (p.failure != nil || c.Lagged || c.Taped || c.Growth > 0 && p.ReadExtrapolated) && c.Saved > 0 && c.Saved < stride.Thorough.Seconds() {
			doubted = append(doubted, c)
		}
	}
	return doubted
}

// quietly discards what f prints.
func quietly(f func()) {
	if nowhere, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0); err == nil {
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
