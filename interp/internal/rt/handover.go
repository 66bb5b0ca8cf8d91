package rt

import (
	"reflect"
	"slices"

	"gokernel/internal/compute/engine"
)

// This file is about a direct call: one of lowered code by lowered code, with no compiled code between
// them that could keep an argument or a result.

// A handover is what a direct call that is about to begin gets from its caller.
type handover struct {
	isDue bool
	spent []*engine.Value
}

func (h *handover) end() {
	if h.isDue = false; len(h.spent) > 0 {
		clear(h.spent)
		h.spent = h.spent[:0]
	}
}

// IsLowered reports whether calling a func value would be direct.
func IsLowered(function reflect.Value) bool { return ClosureOf(function) != nil }

// CallDirectly is the last thing before a direct call, and follows Keep. The frame has no more use for the
// spent arguments, so its holds on their tensors go to the callee, which can then end them at its last use.
func (f *Frame) CallDirectly(spent []reflect.Value) {
	h := &f.goroutine.handover
	if h.isDue = true; len(spent) > 0 {
		h.spent = appendEach(h.spent, spent)
	}
}

// enter takes over from the caller.
func (f *Frame) enter() {
	g, p, caller := f.goroutine, f.function.Private, f.caller
	g.joinPrivate(p)
	if caller != nil && caller.Direct {
		caller.Direct, g.handover.isDue = false, true
		caller.ForgetReferences()
	}
	f.born, f.referenced, f.isDirect = p.serial.Load(), len(g.references), g.handover.isDue
	if f.function.Keeps && len(g.handover.spent) > 0 {
		inspection.RLock()
		for _, tensor := range g.handover.spent {
			if i := slices.Index(caller.held, tensor); i >= 0 {
				caller.held, f.held = slices.Delete(caller.held, i, i+1), append(f.held, tensor)
			}
		}
		inspection.RUnlock()
	}
	g.handover.end()
}

func (g *goroutine) joinPrivate(p *Private) {
	if g.private == nil {
		g.private = p
		p.join(g, 1)
	}
}

// leavePrivate ends the goroutine's part in the private memory, and releases the containers of its frames.
func (g *goroutine) leavePrivate() {
	if g.private != nil {
		g.private.join(g, -1)
		g.private.sweepIfIdle(g.pool)
	}
}

// CallsDirectly reports whether the call that is about to begin, whose callee is known only as it runs, is direct.
func (f *Frame) CallsDirectly() bool { return f.goroutine.handover.isDue }
