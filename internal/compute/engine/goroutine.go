package engine

import (
	"context"
	"regexp"
	"runtime"
	"runtime/pprof"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/petermattis/goid"
)

var (
	defaultEngine = New(nil)
	// bindings has, by goroutine id, the binding of each goroutine that has opened a pool or entered an engine.
	bindings sync.Map
	// latest is the one that was last looked up, or nil. Every operation looks one up, and mostly the same.
	latest atomic.Pointer[binding]
)

type binding struct {
	goroutine int64
	pool      *Pool
}

// Current is the calling goroutine's engine.
func Current() *Engine { return currentPool().engine }

func currentPool() *Pool {
	id := goid.Get()
	if b := latest.Load(); b != nil && b.goroutine == id {
		return b.pool
	}
	if b, ok := bindings.Load(id); ok {
		latest.Store(b.(*binding))
		return b.(*binding).pool
	}
	if engines := inheritable.Load(); engines != nil {
		for _, e := range *engines {
			if profilerLabel() == e.family.label {
				return e.unpooled
			}
		}
		for _, e := range *engines {
			if e.family.descends(id) {
				return e.unpooled
			}
		}
	}
	return defaultEngine.unpooled
}

// bind makes p the calling goroutine's pool until unbind is called.
func bind(p *Pool) (unbind func()) {
	id := goid.Get()
	outer, nested := bindings.Swap(id, &binding{id, p})
	latest.Store(nil)
	return func() {
		latest.Store(nil)
		if nested {
			bindings.Store(id, outer)
		} else {
			bindings.Delete(id)
		}
	}
}

// Enter makes e the calling goroutine's engine until it calls leave. The goroutines that it starts
// meanwhile inherit that, unless they change their profiler labels.
func (e *Engine) Enter() (leave func()) {
	e.attach()
	earlier, unbind := profilerLabel(), bind(e.unpooled)
	setProfilerLabel(e.family.label)
	return func() {
		setProfilerLabel(earlier)
		unbind()
		e.detach()
	}
}

// Run calls f on a new goroutine. That and all its descendants use e, whatever they do to their labels.
// If f panics or exits, so does the caller.
func (e *Engine) Run(f func()) {
	var failure any
	var returned bool
	var running sync.WaitGroup
	running.Go(func() {
		defer func() { failure = recover() }()
		defer e.Enter()()
		e.family.addRoot(goid.Get())
		f()
		returned = true
	})
	running.Wait()
	if failure != nil {
		panic(failure)
	}
	if !returned {
		runtime.Goexit()
	}
}

// A family is the goroutines that inherit an engine. Profiler labels are the one thing that a goroutine
// inherits, so they are asked first. But pprof.Do replaces them, and then only the runtime's record of
// who started whom can tell.
type family struct {
	label unsafe.Pointer
	users int // guarded by attaching

	mu        sync.Mutex
	members   map[int64]bool // by id; false for a goroutine that is known not to be one
	firstRoot int64
	// doubt says that a goroutine was taken for an outsider, although an ancestor of it began after the first root and cannot be traced.
	doubt bool
}

var (
	attaching   sync.Mutex
	inheritable atomic.Pointer[[]*Engine] // those whose families have users; nil if there are none
)

// The runtime promises to keep these two functions, through which labels can be read.
//
//go:linkname profilerLabel runtime/pprof.runtime_getProfLabel
func profilerLabel() unsafe.Pointer

//go:linkname setProfilerLabel runtime/pprof.runtime_setProfLabel
func setProfilerLabel(unsafe.Pointer)

func (e *Engine) attach() {
	attaching.Lock()
	defer attaching.Unlock()
	if e.family.label == nil {
		earlier := profilerLabel()
		pprof.SetGoroutineLabels(pprof.WithLabels(context.Background(), pprof.Labels("gokernel", "engine")))
		e.family.label = profilerLabel()
		setProfilerLabel(earlier)
	}
	e.family.users++
	e.publish()
}

func (e *Engine) detach() {
	attaching.Lock()
	defer attaching.Unlock()
	e.family.users--
	e.publish()
}

// publish brings inheritable up to date. The latest engine comes first, since a fork's goroutines descend from its parent's too.
func (e *Engine) publish() {
	var engines []*Engine
	if old := inheritable.Load(); old != nil {
		engines = slices.Clone(*old)
	}
	if i := slices.Index(engines, e); i < 0 {
		engines = slices.Insert(engines, 0, e)
	} else if e.family.users == 0 {
		engines = slices.Delete(engines, i, i+1)
	}
	if len(engines) == 0 {
		inheritable.Store(nil)
	} else {
		inheritable.Store(&engines)
	}
}

func (f *family) addRoot(id int64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.members == nil {
		f.members, f.firstRoot = map[int64]bool{}, id
	}
	f.members[id] = true
}

// descends reports whether a goroutine descends from a root.
func (f *family) descends(id int64) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	member, known := f.members[id]
	if known || f.members == nil {
		return member
	}
	parents := goroutineParents()
	for ancestor := id; !known; member, known = f.members[ancestor] {
		parent, running := parents[ancestor]
		if !running {
			f.doubt = f.doubt || ancestor > f.firstRoot
			break
		}
		ancestor = parent
	}
	f.members[id] = member
	return member
}

func (f *family) inDoubt() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.doubt
}

var stackHeadings = regexp.MustCompile(`(?m)^goroutine (\d+) |^created by .* in goroutine (\d+)$`)

// goroutineParents gives the creator of each running goroutine, or 0. Only their stack traces tell.
func goroutineParents() map[int64]int64 {
	stacks := make([]byte, 64<<10)
	n := runtime.Stack(stacks, true)
	for ; n == len(stacks); n = runtime.Stack(stacks, true) {
		stacks = make([]byte, 4*len(stacks))
	}
	parents := map[int64]int64{}
	var child int64
	for _, match := range stackHeadings.FindAllSubmatch(stacks[:n], -1) {
		id, _ := strconv.ParseInt(string(match[1])+string(match[2]), 10, 64) // one of them has digits
		if match[1] != nil {
			child, parents[id] = id, 0
		} else {
			parents[child] = id
		}
	}
	return parents
}
