package rt

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/petermattis/goid"

	"gokernel/internal/compute/engine"
	"gokernel/internal/memory"
	"gokernel/interp/internal/source"
)

// A goroutine is the context of the lowered code on one goroutine. It is found by the goroutine's id,
// so lowered functions keep their Go types, and compiled code can call them.
type goroutine struct {
	cell       *Run
	started    source.Position  // zero for a cell's own goroutine
	number     int              // likewise; see Running
	entry      Call             // zero if compiled code started it
	within     *source.Position // the loop whose iteration started it
	brake      *brake
	pool       *engine.Pool
	top        *Frame
	topLock    sync.Mutex // held to look at the frames of another goroutine, which is never a cell's own
	private    *Private   // nil until its first frame
	undo       undoLog
	guard      guard
	stored     stored
	references []*container // of all its frames; see Refer
	handover   handover
	raised     *Panic // on its way from a frame to its caller
	outcome    Outcome
	spare      [][ways]*Frame // for light calls, by depth
	tensorWork int            // grows whenever a frame has had temporaries
	unswept    int            // counts the containers that it has made since its last sweep
	// flushedMidway says that there has been a flush in the middle of an iteration, since the last back edge.
	flushedMidway bool
	// returned says that it ended without runtime.Goexit.
	returned bool
	// depthLimit is 0 until its stack can grow no more.
	depthLimit int
	// heeded is the number of interrupts that it has stopped for. While it unwinds, checks wait for another.
	heeded int32

	program   atomic.Pointer[program] // nil if compiled code started it
	fatal     bool                    // whether its failure is the program's, and not a caller's
	unwinding atomic.Bool             // see setUnwinding
	awaited   atomic.Bool             // see awaitUnwinding
	coroutine *coroutine              // nil unless it is one

	hook Hook        // nil outside an estimate
	idle atomic.Bool // whether it is waiting, and will give way before it goes on
}

// Outcome is how a goroutine ended. It is zero if it simply returned.
type Outcome struct {
	Panic   *Panic
	Stopped *Stopped
	Exit    *Exit
	// Goroutine is where another goroutine was started, if the panic or the exit is that one's.
	Goroutine *source.Position
}

// Exit is a call of os.Exit.
type Exit struct {
	Code  int
	Trace []Caller
}

var goroutines sync.Map // by id

func current() *goroutine {
	g, _ := goroutines.Load(goid.Get())
	found, _ := g.(*goroutine)
	return found
}

func (g *goroutine) setTop(f *Frame) {
	inspection.RLock()
	g.top = f
	inspection.RUnlock()
}

// run makes g the calling goroutine's context while body runs, and records how that ends.
func (g *goroutine) run(body func()) {
	if g.hook != nil {
		defer g.hook.Enter()()
	}
	defer g.strikeOff()
	defer g.setUnwinding(false)
	if g.fatal {
		defer g.report()
	}
	g.giveWay()
	pool, made := engine.OpenPool(g.origin)
	g.pool, g.undo.budget = pool, plainBudget
	if made {
		defer pool.Close()
	}
	pool.OnPoll(g.poll)
	pool.OnWait(g.deadline)
	pool.Estimator = g.estimate
	goroutines.Store(goid.Get(), g)
	defer goroutines.Delete(goid.Get())
	defer g.leavePrivate()
	defer g.finish()
	body()
}

// finish computes what the goroutine assigned, now that its frames are gone.
func (g *goroutine) finish() {
	value := recover()
	if value != nil {
		p := g.identify(value, nil)
		p.Mixed, g.outcome.Panic = p.rollback.restore(g.pool), p
	}
	if g.outcome.Stopped != nil {
		g.outcome.Stopped.noteCallback(compiledCaller())
	}
	g.settle()
	err := engine.Flush()
	if err != nil && g.outcome == (Outcome{}) {
		g.outcome.Panic = &Panic{Value: err}
	}
	g.noteMixed(g.afterFlush().restore(g.pool))
}

// noteMixed adds to the outcome what a rollback could not put back.
func (g *goroutine) noteMixed(mixed Mixed) {
	switch outcome := g.outcome; {
	case outcome.Stopped != nil:
		outcome.Stopped.Mixed = outcome.Stopped.and(mixed)
	case outcome.Panic != nil:
		outcome.Panic.Mixed = outcome.Panic.Mixed.and(mixed)
	}
}

// origin is an engine.Locator.
func (g *goroutine) origin() (memory.Origin, bool) {
	for f := g.top; f != nil; f = f.caller {
		if function := f.function; !function.Wrapper && function.Cell.File == "" { // an origin is in a cell
			site := &function.Sites[f.Site]
			return memory.Origin{Cell: function.Cell.Number, Line: site.Line}, site.Intermediate && f == g.top
		}
	}
	return memory.Origin{}, false
}

// start makes the entry call on a new goroutine, and then done. What the call returns is released.
func (g *goroutine) start(done func()) {
	go func() {
		if g.number == 0 {
			growStack(0)
		}
		stack := new(stackMarker)
		defer done()
		defer func() {
			if !g.returned {
				g.cell.noteExiting(stack)
			}
		}()
		g.run(func() {
			defer func() { g.pool.Drain(0) }()
			g.runRetained(g.entry)
		})
		g.returned = true
		runtime.KeepAlive(stack)
	}()
}

// growStack makes room for a flush while the stack is still quick to copy. That saves a short cell 2% of its time.
//
//go:noinline
func growStack(i int) byte {
	var room [24 << 10]byte
	room[i] = 1
	return room[len(room)-1-i]
}

// Go is the go statement.
func (f *Frame) Go(c Call) {
	if c.Function.IsNil() {
		NilPointer()
	}
	f.spawn(c.retained(), func() {})
}

func (f *Frame) spawn(c Call, done func()) {
	cell, at := f.goroutine.cell, cmp.Or(f.visible(), f)
	g := cell.enrol(at.at(at.site().Line), c, f.goroutine, f.Hook())
	if g == nil {
		done()
		return
	}
	g.within, g.fatal = f.unfinishedLoop(), true
	f.Changed("the work of the goroutine started")
	cell.children.Add(1)
	g.start(func() {
		done()
		cell.children.Add(-1)
	})
}

// callBack runs body on a goroutine that compiled code has started, as time.AfterFunc does. The program and the hook may be nil.
func callBack(p *program, hook Hook, started source.Position, body func(*goroutine)) (returned bool) {
	g := detached.enrol(started, Call{}, nil, hook)
	if g == nil {
		return false
	}
	g.fatal = true
	g.program.Store(p)
	g.run(func() { body(g) })
	return g.outcome.Panic == nil
}

func (g *goroutine) estimate(f func()) (engine.Findings, []string) {
	if g.number != 0 || g.hook != nil {
		panic(errors.New("tensor.Estimate cannot be called inside an estimate, nor on a goroutine that a cell has started"))
	}
	g.top.Flush()
	return g.cell.Estimator(f)
}

// Adopt ends the calling goroutine's call in the way that another goroutine ended, which ran part of that call.
func Adopt(outcome Outcome) {
	g := current()
	switch {
	case outcome.Panic != nil:
		g.raised = &Panic{Value: outcome.Panic.Value, Trace: slices.Concat(outcome.Panic.Trace, g.top.traceback()), Locals: outcome.Panic.Locals}
		panic(outcome.Panic.Value)
	case outcome.Exit != nil:
		OSExit(outcome.Exit.Code)
	case outcome.Stopped != nil:
		g.stop()
	}
}

// stop is Frame.stop for a goroutine that may have no frame, since it was started with a compiled function.
func (g *goroutine) stop() {
	if g.top == nil {
		g.exit(&Stopped{})
	}
	g.top.stop(false)
}

// OnFailure gets the report of a goroutine that has failed, in place of standard error.
// It is set, if at all, before any cell runs.
var OnFailure func(report string)

// report fails the goroutine's cell for an end that would have ended a compiled program. If that cell is over, it prints why.
func (g *goroutine) report() {
	var text string
	switch outcome := g.outcome; {
	case outcome.Panic != nil:
		text = fmt.Sprintf("panic in the goroutine started at %v: %v%s", g.started, outcome.Panic.Value, outcome.Panic.Mixed.Sentences())
		for _, caller := range outcome.Panic.Trace[:min(len(outcome.Panic.Trace), 10)] {
			text += fmt.Sprintf("\n    %v in %s", caller.Position, caller.Function)
		}
	case outcome.Exit != nil:
		text = fmt.Sprintf("exit status %d in the goroutine started at %v", outcome.Exit.Code, g.started)
	default:
		return
	}
	failed := g.outcome.Panic != nil || g.outcome.Exit.Code != 0
	if failed && OnFailure != nil {
		OnFailure(text) // while the cell is still the running one
	}
	shown := failed && (g.program.Load().fail(g) || OnFailure != nil)
	if !shown {
		fmt.Fprintln(os.Stderr, text)
	}
}

// OSExit stands in for os.Exit. It ends the calling goroutine, without its deferred calls.
func OSExit(code int) {
	if g := current(); g != nil {
		g.outcome.Exit = &Exit{Code: code, Trace: g.top.traceback()}
		g.top.dropDeferred()
	}
	runtime.Goexit()
}
