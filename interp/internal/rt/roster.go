package rt

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"sync"

	"gokernel/internal/compute/engine"
	"gokernel/interp/internal/source"
)

// roster has each goroutine from its go statement, which is before it runs, to its end.
var roster = struct {
	sync.Mutex
	members    map[*goroutine]bool
	lastNumber int
}{members: map[*goroutine]bool{}}

// enrol makes the context for a goroutine that is about to start. The parent and the hook may be nil.
// It returns nil if the hook will have no more goroutines.
func (r *Run) enrol(started source.Position, call Call, parent *goroutine, hook Hook) *goroutine {
	g := &goroutine{cell: r, started: started, entry: call}
	if parent != nil {
		g.program.Store(parent.program.Load())
	}
	roster.Lock()
	defer roster.Unlock()
	if parent != nil && parent.brake.interrupts.Load() > 0 {
		g.brake = parent.brake // or a goroutine could outrun its interrupt by starting another
	} else {
		g.brake = newBrake()
	}
	if started.Cell != nil {
		roster.lastNumber++
		g.number = roster.lastNumber
	}
	if hook != nil {
		g.hook = hook.Child(g.number, started)
		if g.hook == nil {
			return nil
		}
	}
	roster.members[g] = true
	return g
}

func (g *goroutine) strikeOff() {
	inspection.RLock()
	g.entry = Call{} // it may lead to tensors
	inspection.RUnlock()
	roster.Lock()
	defer roster.Unlock()
	delete(roster.members, g)
}

// Running is a goroutine that a cell started, or that compiled code is calling the notebook back on.
type Running struct {
	Number  int
	Started source.Position
	// Trace is where it is, innermost first. It is empty if the goroutine is not in the notebook's code.
	Trace []Caller
	// Tensors are those that its frames hold.
	Tensors []*engine.Value
	// Stored are the live tensors that it has put in memory, whoever can reach them now.
	Stored []*engine.Value
	// Roots are the function and the arguments that it was started with.
	Roots []reflect.Value
}

// Goroutines lists the goroutines that cells have started, the oldest first. Call it inside Inspect.
func Goroutines() (running []Running) {
	roster.Lock()
	members := slices.Collect(maps.Keys(roster.members))
	roster.Unlock()
	for _, g := range members {
		if g.number == 0 {
			continue
		}
		g.topLock.Lock()
		r := Running{Number: g.number, Started: g.started, Trace: g.top.sample(), Stored: g.stored.alive()}
		for f := g.top; f != nil; f = f.caller {
			r.Tensors = append(r.Tensors, f.tensors()...)
		}
		g.topLock.Unlock()
		if g.entry.Function.IsValid() {
			r.Roots = append([]reflect.Value{g.entry.Function}, g.entry.Args...)
		}
		running = append(running, r)
	}
	slices.SortFunc(running, func(a, b Running) int { return cmp.Compare(a.Number, b.Number) })
	return running
}

// sample is traceback for another goroutine's frame. That writes Site without a lock, to keep loops
// fast, but it is one word and every value that it takes is valid.
//
//go:norace
func (f *Frame) sample() (trace []Caller) {
	for f = f.visible(); f != nil; f = f.caller.visible() {
		trace = append(trace, Caller{f.at(f.function.Sites[f.Site].Line), f.function.Name})
	}
	return trace
}

// Halt brings the interrupts of the numbered goroutines up to count. See Run.Interrupt for what each does.
func Halt(numbers []int, count int32) {
	eachNumbered(numbers, func(g *goroutine) { g.brake.raiseTo(count) })
}

// StillRunning returns those of the numbers whose goroutines have not ended, in order.
func StillRunning(numbers []int) (left []int) {
	eachNumbered(numbers, func(g *goroutine) { left = append(left, g.number) })
	slices.Sort(left)
	return left
}

func eachNumbered(numbers []int, visit func(*goroutine)) {
	numbers = slices.Sorted(slices.Values(numbers))
	roster.Lock()
	defer roster.Unlock()
	for g := range roster.members {
		if _, chosen := slices.BinarySearch(numbers, g.number); chosen {
			visit(g)
		}
	}
}
