package rt

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"gokernel/interp/internal/source"
)

// A Hook takes charge of one goroutine. Package estimate has the only implementation.
//
// A goroutine gets its hook from [Run.Start], from the goroutine that started it or scheduled it, or
// from the function that compiled code calls on it.
type Hook interface {
	// Child gives the hook of a goroutine that is about to start, or nil if it must not start.
	Child(number int, started source.Position) Hook
	// Claims reports whether the calling goroutine, on which compiled code is calling a function, is to be a Child.
	Claims(*Function) bool
	// Enter is called on the goroutine before anything else, and leave after everything else.
	Enter() (leave func())
	// Call gives the closure to run in place of c. The caller is nil for the goroutine's first call.
	Call(c *Closure, caller *Frame) *Closure
	// Sleep replaces time.Sleep.
	Sleep(time.Duration)
	// Coroutine says, before Enter, that the goroutine is one, and whether it repeats a sequence that had begun outside the hook.
	Coroutine(restarted bool)
	// Yield tells a coroutine's hook that it is about to give the turn back.
	Yield()
	// Scheduled tells of a call that AfterFunc will make. Cancel reports whether it was still to come.
	Scheduled(at source.Position, cancel func() bool)
}

// ErrForeignFunction is the panic of a goroutine that calls a function whose Hook is not for it.
var ErrForeignFunction = errors.New("this function was made inside an estimate, so it cannot be called outside it")

// Hook gives the hook of the frame's goroutine, or nil.
func (f *Frame) Hook() Hook { return f.goroutine.hook }

// Depth counts the frame's callers.
func (f *Frame) Depth() int { return f.depth }

// Shown gives a position in the frame's function or, if the user did not write that function, the line that called it.
func (f *Frame) Shown(at source.Position) source.Position {
	caller := f.visible()
	if caller != nil && caller != f {
		return caller.at(caller.site().Line)
	}
	return at
}

// Here is Shown for the line that the frame is running.
func (f *Frame) Here() source.Position { return f.Shown(f.at(f.site().Line)) }

// hookFor gives the hook for a call that compiled code makes on a goroutine of its own, or nil.
func hookFor(function *Function) Hook {
	p := paused.Load()
	if function.Hook == nil && p != nil && p.hook != nil && p.hook.Claims(function) {
		return p.hook
	}
	return function.Hook
}

// TimeAfterFunc stands in for time.AfterFunc, so that f is part of the caller's program, and runs under its hook.
func TimeAfterFunc(d time.Duration, f func()) (timer *time.Timer) {
	schedule(f, func(f func()) func() bool {
		timer = time.AfterFunc(d, f)
		return timer.Stop
	})
	return timer
}

// ContextAfterFunc stands in for context.AfterFunc, so that f is part of the caller's program, and runs under its hook.
func ContextAfterFunc(ctx context.Context, f func()) (stop func() bool) {
	return schedule(f, func(f func()) func() bool { return context.AfterFunc(ctx, f) })
}

func schedule(f func(), afterFunc func(func()) (cancel func() bool)) (cancel func() bool) {
	caller := Innermost()
	if caller == nil {
		return afterFunc(f)
	}
	p, hook, at := caller.goroutine.program.Load(), caller.Hook(), caller.Here()
	cancel = afterFunc(func() { callBack(p, hook, at, func(*goroutine) { f() }) })
	if hook != nil {
		hook.Scheduled(at, cancel)
	}
	return cancel
}

type pause struct {
	hook    Hook
	resumed chan struct{}
}

var paused atomic.Pointer[pause]

// Pause makes each goroutine that has no hook wait at its next store, back edge or wake-up, until resume
// is called. Meanwhile the hook, unless it is nil, is asked whether it Claims new callbacks. Pause fails if one is in force.
func Pause(hook Hook) (resume func(), ok bool) {
	p := &pause{hook, make(chan struct{})}
	return func() {
		paused.Store(nil)
		close(p.resumed)
	}, paused.CompareAndSwap(nil, p)
}

// AwaitPause follows Pause. It gives the goroutines a moment to get there, which one in compiled code may not.
func AwaitPause() {
	const milliseconds = 300
	for i := 0; i < milliseconds && slices.Contains(slices.Collect(maps.Values(Idle(false))), false); i++ {
		time.Sleep(time.Millisecond)
	}
}

// Idle tells, by their numbers, which goroutines are paused or waiting for a channel or a lock.
// It lists either those that have a hook or those that have none.
func Idle(hooked bool) map[int]bool {
	roster.Lock()
	defer roster.Unlock()
	idle := map[int]bool{}
	for g := range roster.members {
		if g.number != 0 && (g.hook != nil) == hooked {
			idle[g.number] = g.idle.Load()
		}
	}
	return idle
}

// giveWay waits for the end of a Pause, and in a coroutine for a caller.
func (g *goroutine) giveWay() {
	g.awaitCaller()
	for p := paused.Load(); p != nil && g.hook == nil; p = paused.Load() {
		g.idle.Store(true)
		<-p.resumed
		g.idle.Store(false)
	}
}

// rest precedes a wait, and wake follows it.
func (g *goroutine) rest() { g.idle.Store(true) }

func (g *goroutine) wake() {
	g.idle.Store(false)
	g.giveWay()
}
