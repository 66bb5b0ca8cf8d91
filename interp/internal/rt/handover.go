package rt

import (
	"reflect"
	"slices"
)

// This file is about a direct call: one of lowered code by lowered code, with no compiled code between
// them that could keep an argument or a result.

// IsLowered reports whether calling a func value would be direct.
func IsLowered(function reflect.Value) bool { return ClosureOf(Copy(function)) != nil }

// CallDirectly is the last thing before a direct call, and follows Keep. The frame has no more use for the
// spent arguments, so its holds on their tensors go to the callee, which can then end them at its last use.
func (f *Frame) CallDirectly(spent []reflect.Value) {
	f.calling = true
	f.spent = appendEach(f.spent[:0], spent)
}

// enter takes over from the caller.
func (f *Frame) enter() {
	p, caller := f.function.Private, f.caller
	f.goroutine.joinPrivate(p)
	f.born = p.serial.Load()
	if caller == nil || !caller.calling {
		return
	}
	f.isDirect = true
	if len(caller.spent) > 0 {
		inspection.RLock()
		for _, tensor := range caller.spent {
			if i := slices.Index(caller.held, tensor); i >= 0 {
				caller.held, f.held = slices.Delete(caller.held, i, i+1), append(f.held, tensor)
			}
		}
		inspection.RUnlock()
	}
	caller.endCall()
}

func (f *Frame) endCall() {
	clear(f.spent)
	f.calling, f.spent = false, f.spent[:0]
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

// ShareUnlessDirect is Share for the arguments of a call whose callee is known only as it runs.
func (f *Frame) ShareUnlessDirect(values []reflect.Value) {
	if !f.calling {
		f.Share(values)
	}
}

// SweepUnlessDirect is Sweep before such a call.
func (f *Frame) SweepUnlessDirect() {
	if !f.calling {
		f.Sweep()
	}
}
