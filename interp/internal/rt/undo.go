package rt

import (
	"reflect"
	"slices"
	"unsafe"

	"gokernel/internal/compute/cast"
	"gokernel/internal/compute/engine"
	"gokernel/internal/memory"
	"gokernel/interp/internal/source"
	"gokernel/tensor"
)

// The limits of an undo log.
const (
	// plainBudget is how many plain stores are logged between two flushes. Lowered code then stops
	// calling the log, so a long scalar loop runs at full speed.
	plainBudget = 1024
	// bytesPerStore is how much of a large value counts as one store.
	bytesPerStore = 256
	// maxEntries also bounds the stores that lead to tensors.
	maxEntries = 1 << 14
	// lookBack is how many of the latest entries are searched for a place that is already logged.
	// Missing one costs a second entry, and does no other harm.
	lookBack = 64
	// maxRemarks keeps an error's message short.
	maxRemarks = 4
)

// An undoLog has what a goroutine has overwritten since its stores were last committed. If a flush
// fails, the old values are put back. See commit.go for when that is, and rollback.go for how.
//
// A value is called plain here if no tensor can be reached from it: a number, a string or a []float64.
type undoLog struct {
	entries []entry
	remarks []remark
	carried int // how many of the entries have outlived a flush
	// The first of the shadows, up to shadowed, stand for entries that have not been made yet.
	shadows  [mostShadows]shadow
	shadowed int
	// suspended are the containers that only the entries lead to. Their tensors are saved, and no longer held.
	suspended []*container
	era       int // of the private memory, when the first was suspended
	// budget is what is left of plainBudget. At 0 the log is closed to plain stores.
	budget int
	// incomplete says that a store may have been left out for lack of room.
	incomplete bool
	// mustCommit says that the next flush makes some change final, and so commits the whole log.
	mustCommit bool
	// sawTensors says that the goroutine has worked with tensors since the budget was last renewed.
	sawTensors bool
	// midway is the outermost loop, once a part of its present iteration has been committed.
	midway *source.Position
	// lastShortage is the latest out-of-memory error that the log has been taken for.
	lastShortage *memory.OutOfMemoryError
}

// A remark names a change that the log cannot take back.
type remark struct {
	what string
	at   source.Position
}

// Assign is Store for a notebook variable.
func (f *Frame) Assign(variable, value reflect.Value) {
	e := entry{kind: notebookVariable, leads: Leads(variable.Type())}
	e.atOnce = e.leads
	f.goroutine.logPlace(e, variable)
	f.Store(variable, value)
}

// Replace is Store for a field, an element or a captured variable that could lead to a tensor.
func (f *Frame) Replace(place, value reflect.Value) {
	f.goroutine.logReplaced(place, value)
	f.Store(place, value)
}

// ReplaceTensor is Assign or Replace for a place that is just a tensor, without their reflection.
func (f *Frame) ReplaceTensor(place **tensor.Tensor, value *tensor.Tensor, isVariable bool) {
	g, address := f.goroutine, unsafe.Pointer(place)
	g.settle()
	e := entry{kind: location, leads: true, atOnce: isVariable || *place != nil && value != nil, address: address, old: reflect.ValueOf(*place)}
	if isVariable {
		e.kind = notebookVariable
	}
	if !g.hasAddress(address, TensorType, true) && g.undo.admits(e) {
		g.undo.entries, g.undo.mustCommit = append(g.undo.entries, e), true
		if *place != nil {
			g.pool.Save([]*engine.Value{cast.Value(*place)})
		}
	}
	g.giveWay()
	kept := []*engine.Value{cast.Value(value)}
	if value != nil {
		g.noteStored(kept)
	}
	g.pool.Exchange(kept, f.function.Private.vacated(address, []*engine.Value{cast.Value(*place)}))
	inspection.RLock()
	*place = value
	inspection.RUnlock()
}

// Vacate is Replace for an assignment of nil. That is how code makes room, so the log must not keep the tensors.
func (f *Frame) Vacate(place, zero reflect.Value) {
	g, old := f.goroutine, place
	if old.Kind() == reflect.Interface {
		old = old.Elem()
	}
	g.settle()
	switch {
	case place.IsZero(), g.hasPlace(place, true):
	case Leads(old.Type()):
		f.Changed("what was set to nil")
	default:
		g.logPlace(entry{kind: location}, place)
	}
	f.Store(place, zero)
}

// Log precedes a plain store, if f.Logging is true.
func (f *Frame) Log(place reflect.Value) {
	f.goroutine.logPlace(entry{kind: location}, place)
	f.goroutine.spend(place.Type().Size())
}

// Changed tells the log that the frame's present line changes state which it cannot put back.
func (f *Frame) Changed(what string) {
	f.remark(what)
	f.goroutine.undo.mustCommit = true
}

// Changing is Changed for a change that is still to come.
func (f *Frame) Changing(what string) {
	f.FlushIfGuarded()
	f.Changed(what)
}

// Drew is Changed for random numbers. Nothing else depends on a generator's state, so the rest of the iteration
// can still be put back, and outside a loop there is no run to resume.
func (f *Frame) Drew(what string) {
	if f.inLoop() {
		f.remark(what)
	}
}

// Called precedes a call of compiled code that may change state. It counts as a plain store.
func (f *Frame) Called(tell func(*Frame, string), what string) {
	if f.Logging {
		tell(f, what)
		f.goroutine.spend(0)
	}
}

func (f *Frame) remark(what string) {
	f.goroutine.settle()
	u, at := &f.goroutine.undo, f.visible()
	known := slices.ContainsFunc(u.remarks, func(r remark) bool { return r.what == what })
	if at != nil && !known && len(u.remarks) <= maxRemarks {
		u.remarks = append(u.remarks, remark{what, at.at(at.site().Line)})
	}
}

func (g *goroutine) logReplaced(place, value reflect.Value) {
	g.logPlace(entry{kind: location, leads: true, atOnce: swapsTensors(place, value)}, place)
}

// swapsTensors reports whether a store puts tensors in the place of others.
func swapsTensors(old, value reflect.Value) bool {
	return old.IsValid() && value.IsValid() && Contains(old.Type()) && !old.IsZero() && !value.IsZero()
}

// logPlace completes an entry with an addressable value that is about to be overwritten.
func (g *goroutine) logPlace(e entry, place reflect.Value) {
	g.settle()
	if !g.hasPlace(place, e.leads) && g.undo.admits(e) {
		e.address, e.old = addressOf(place), Copy(place)
		g.add(e)
	}
}

// logElements precedes overwriting all of a slice, with the elements of values or, if that is invalid, with zeros.
func (f *Frame) logElements(slice, values reflect.Value) {
	g, element := f.goroutine, slice.Type().Elem()
	if Leads(element) {
		counted := Contains(element)
		for i := 0; i < slice.Len() && (counted || len(g.undo.entries) < maxEntries); i++ {
			var value reflect.Value
			if values.IsValid() {
				value = values.Index(i)
			}
			g.logReplaced(slice.Index(i), value)
		}
		g.undo.incomplete = g.undo.incomplete || len(g.undo.entries) >= maxEntries
		return
	}
	if !f.Logging || slice.Len() == 0 {
		return
	}
	g.settle()
	e := entry{kind: elements, address: slice.UnsafePointer()}
	g.spend(uintptr(slice.Len()) * element.Size())
	if f.Logging && g.undo.admits(e) {
		e.old = reflect.AppendSlice(reflect.Zero(slice.Type()), slice)
		g.add(e)
	}
}

// logsMap reports whether the log wants to hear of changes to m.
func (f *Frame) logsMap(m reflect.Value) bool { return f.Logging || Leads(m.Type()) }

// logKey follows a change of m[key] from old to value. Either is invalid if there is no such entry.
// The caller has settled the log.
func (g *goroutine) logKey(m, key, old, value reflect.Value) {
	e := entry{kind: mapEntry, old: old, leads: Leads(m.Type()), atOnce: swapsTensors(old, value)}
	if !g.hasKey(m, key, e.leads) && g.undo.admits(e) {
		e.inMap = &mapKey{Copy(m), Copy(key)}
		g.add(e)
	}
	if !e.leads {
		g.spend(m.Type().Elem().Size())
	}
}

func (g *goroutine) add(e entry) {
	if e.leads {
		g.undo.mustCommit = true
		if e.old.IsValid() {
			g.pool.Save(tensorsIn(e.old)) // e.tensors(), but on the stack
		}
	}
	g.undo.entries = append(g.undo.entries, e)
}

// spend charges the budget for a plain store of that many bytes.
func (g *goroutine) spend(bytes uintptr) {
	u := &g.undo
	u.budget = max(u.budget-1-int(bytes/bytesPerStore), 0)
	if u.budget == 0 {
		u.incomplete, g.top.Logging = true, false
	}
}

// admits reports whether there is room for e. A solver's iterate always finds some, whatever else has filled the log.
func (u *undoLog) admits(e entry) bool {
	fits := e.atOnce || len(u.entries) < maxEntries
	u.incomplete = u.incomplete || !fits
	return fits
}

// latest gives the entries that are searched for a place that is about to be logged.
func (g *goroutine) latest(leads bool) []entry {
	entries := g.undo.entries
	return entries[max(len(entries)-lookBack, g.distinctFrom(leads)):]
}

func (g *goroutine) hasPlace(place reflect.Value, leads bool) bool {
	return g.hasAddress(addressOf(place), place.Type(), leads)
}

func (g *goroutine) hasAddress(address unsafe.Pointer, t reflect.Type, leads bool) bool {
	latest := g.latest(leads)
	for i := range latest {
		e := &latest[i]
		if e.kind != elements && e.old.IsValid() && e.old.Type() == t && e.pointer() == address { // a weak pointer is slow to read
			return true
		}
	}
	return false
}

func (g *goroutine) hasKey(m, key reflect.Value, leads bool) bool {
	return slices.ContainsFunc(g.latest(leads), func(e entry) bool {
		return e.kind == mapEntry && e.inMap.m.UnsafePointer() == m.UnsafePointer() && e.inMap.key.Equal(key)
	})
}

func addressOf(place reflect.Value) unsafe.Pointer { return unsafe.Pointer(place.UnsafeAddr()) }
