package tape

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/petermattis/goid"

	"gokernel/internal/compute/engine"
	"gokernel/internal/dtype"
)

// A tape is the record of one call of Differentiate. Any goroutine may add to it while it is open.
type tape struct {
	engine  *engine.Engine // whose values it records
	owner   int64          // the goroutine
	number  int            // in the order of opening, from 1
	entries []*entry
	byID    map[uint64]*entry
	segment *segment // the Checkpoint that is running
	lasting bool     // it is for a Transpose, which ignores Checkpoints
}

// An entry is a parameter, or an operation that has been recorded.
type entry struct {
	rule   Rule
	made   engine.Moment
	inputs []*entry // nil for those that are not on the tape
	flows  []bool   // whether each input gets a gradient
	wanted bool     // whether it gets one itself

	kept     Kept
	gradient *engine.Value // held

	segment *segment
	outside []*engine.Value // the inputs that redoing its segment will not give

	// The usual room for its lists, which spares each operation three allocations.
	fewInputs [2]*entry
	fewFlows  [2]bool
	fewKept   [2]*engine.Value
}

// within gives a list of n zeros, in some room if that is enough.
func within[T any](room []T, n int) []T {
	if n > len(room) {
		return make([]T, n)
	}
	return room[:n]
}

var open struct {
	sync.Mutex
	tapes  []*tape
	strays []*Strays
	pauses []pause
	opened int // how many tapes ever were
	count  atomic.Int32
}

// A pause is a call of Unrecorded. It hides a goroutine from the tapes up to a number.
type pause struct {
	goroutine int64
	upTo      int
}

// Open reports whether anything is being recorded.
func Open() bool { return open.count.Load() > 0 }

func (t *tape) start() {
	open.Lock()
	defer open.Unlock()
	open.opened++
	t.number, open.tapes = open.opened, append(open.tapes, t)
	open.count.Add(1)
}

func (t *tape) stop() {
	open.Lock()
	defer open.Unlock()
	open.tapes = slices.DeleteFunc(open.tapes, func(other *tape) bool { return other == t })
	open.count.Store(int32(len(open.tapes)))
}

// Tracks reports whether any open tape has v, or any Strays.
func Tracks(v *engine.Value) bool {
	open.Lock()
	defer open.Unlock()
	return slices.ContainsFunc(open.tapes, func(t *tape) bool { return t.byID[v.ID()] != nil }) ||
		slices.ContainsFunc(open.strays, func(s *Strays) bool { return s.ids[v.ID()] })
}

// Record notes that a rule has just made result from the inputs, and returns result. Every primitive
// does so, with or without a gradient, since a Checkpoint must be able to redo it.
// It is generic so that the rule goes to the heap only while a tape is open.
func Record[R Rule](rule R, result *engine.Value, inputs ...*engine.Value) *engine.Value {
	if Open() {
		recordOnAll(rule, result, inputs)
	}
	return result
}

// Unrecorded runs f, and the tapes that are open now record nothing that this goroutine does meanwhile. So a primitive with
// a rule of its own can be computed by other operations. A tape that f opens records as usual.
func Unrecorded(f func()) {
	open.Lock()
	p := pause{goid.Get(), open.opened}
	open.pauses = append(open.pauses, p)
	open.Unlock()
	defer func() {
		open.Lock()
		defer open.Unlock()
		i := slices.Index(open.pauses, p)
		open.pauses = slices.Delete(open.pauses, i, i+1)
	}()
	f()
}

func recordOnAll(rule Rule, result *engine.Value, inputs []*engine.Value) {
	current := engine.Current()
	open.Lock()
	defer open.Unlock()
	paused, upTo := false, 0
	for _, p := range open.pauses {
		if p.goroutine == goid.Get() {
			paused, upTo = true, p.upTo
		}
	}
	for _, t := range open.tapes {
		if t.engine == current && t.number > upTo {
			t.record(result, rule, inputs)
		}
	}
	if paused {
		return
	}
	for _, s := range open.strays {
		s.follow(result, rule, inputs)
	}
}

func (t *tape) record(result *engine.Value, rule Rule, inputs []*engine.Value) {
	e := &entry{rule: rule, segment: t.segment}
	e.inputs, e.flows = within(e.fewInputs[:], len(inputs)), within(e.fewFlows[:], len(inputs))
	for i, input := range inputs {
		e.inputs[i] = t.byID[input.ID()]
		if e.inputs[i] != nil && e.inputs[i].wanted && takesGradient(result) {
			_, e.flows[i] = rule.Reads(i)
		}
	}
	e.wanted = slices.Contains(e.flows, true)
	if !e.wanted && (t.segment == nil || !t.isOwn()) {
		return
	}
	e.made = result.Made()
	if e.segment == nil {
		e.keep(result, inputs)
	} else {
		e.keepOutside(inputs)
	}
	t.entries, t.byID[result.ID()] = append(t.entries, e), e
}

func takesGradient(v *engine.Value) bool { return v.Type().Kind() >= dtype.Float && v.Len() > 0 }

// keep retains what the adjoints will read.
func (e *entry) keep(result *engine.Value, inputs []*engine.Value) {
	var reads Set
	for i := range inputs {
		if e.flows[i] {
			more, _ := e.rule.Reads(i)
			reads |= more
		}
	}
	e.kept.Inputs = within(e.fewKept[:], len(inputs))
	for i, input := range inputs {
		if reads&Input(i) != 0 {
			e.kept.Inputs[i] = input
		}
	}
	if reads&Result != 0 {
		e.kept.Result = result
	}
	if reads != 0 {
		engine.Retain(e.appendKept(make([]*engine.Value, 0, 4))...)
	}
}

// appendKept includes nil for those that are not kept.
func (e *entry) appendKept(values []*engine.Value) []*engine.Value {
	return append(append(values, e.kept.Inputs...), e.kept.Result)
}

// release lets go of all that the entry has. Its gradient lasts until the pool is drained.
func (e *entry) release(pool *engine.Pool) {
	engine.Release(append(e.appendKept(make([]*engine.Value, 0, 4)), e.outside...)...)
	pool.Exchange(nil, []*engine.Value{e.gradient})
	*e = entry{}
}
