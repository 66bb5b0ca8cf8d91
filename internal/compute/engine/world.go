package engine

import (
	"slices"
	"sync"
	"sync/atomic"
	"weak"

	"gokernel/internal/memory/alloc"
)

var (
	running atomic.Pointer[Rehearsal]
	// staged is the running rehearsal while the engine's variables and the values' fields are its own, and otherwise nil.
	staged *Rehearsal
)

// Rehearsing reports whether the calling goroutine is in a rehearsal.
func Rehearsing() bool {
	r := running.Load()
	return r != nil && r.includesCaller()
}

// A worldLock is the engine's lock. Taking it puts the caller's world in place.
type worldLock struct{ sync.Mutex }

func (l *worldLock) Lock() {
	l.Mutex.Lock()
	if r := running.Load(); r != nil {
		r.stage(r.includesCaller())
		r.crossed = r.crossed || staged == nil
	}
}

// A world is the engine's variables.
type world struct {
	main, host, parking *device
	mainError           error
	plans               map[string]*plan
	pools               map[int64]*Pool
	unpooled            *Pool
}

// A twin is the state that a value has in the world that is not in place.
type twin struct {
	value weak.Pointer[Value]
	state
}

// stage puts the rehearsal's world in place, or the real one.
func (r *Rehearsal) stage(on bool) {
	if on == (staged == r) {
		return
	}
	if staged = nil; on {
		staged = r
	}
	w := r.waiting
	r.waiting = world{mainDevice, hostDevice, parking, mainError, plans, pools, unpooled}
	mainDevice, hostDevice, parking, mainError, plans, pools, unpooled = w.main, w.host, w.parking, w.mainError, w.plans, w.pools, w.unpooled
	for i := range r.twins {
		t := &r.twins[i]
		if v := t.value.Value(); v != nil {
			v.state, t.state = t.state, v.state
		}
	}
}

// remember must precede any change to a value that the engine is given. In a rehearsal, it sets the real state aside.
func (v *Value) remember() {
	if staged != nil && v.rehearsal != staged.number {
		staged.addOlder(v)
	}
}

func (r *Rehearsal) addOlder(v *Value) {
	r.addTwin(v, v.state)
	v.awaitedBy = nil
	for _, input := range v.inputs {
		input.remember()
	}
	if actual := v.storage; actual != nil {
		d := [...]*device{OnDevice: mainDevice, OnHost: hostDevice, Parked: parking}[actual.device.memory]
		b, _ := d.filledBlock(v, func(*device, alloc.Address) error { return nil }) // a rehearsal makes room
		v.storage = nil
		d.give(v, b)
	}
}

// addNew takes note of a value that the rehearsal has made.
func (r *Rehearsal) addNew(v *Value, pool *Pool) {
	r.addTwin(v, state{err: ErrRehearsed})
	r.made += uint64(v.bytes()) + 1
	v.kind = pool.making
	if v.bytes() == 0 && len(r.findings.Reads) > 0 && r.findings.Emptied.Line == 0 && pool.origin != nil {
		r.findings.Emptied = pool.origin()
	}
}

func (r *Rehearsal) addTwin(v *Value, actual state) {
	if len(r.twins) >= r.pruneAt {
		r.twins = slices.DeleteFunc(r.twins, func(t twin) bool { return t.value.Value() == nil })
		r.pruneAt = 2*len(r.twins) + 1024
	}
	v.rehearsal, r.twins = r.number, append(r.twins, twin{weak.Make(v), actual})
}
