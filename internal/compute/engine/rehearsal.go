package engine

import (
	"errors"
	"slices"
	"sync"

	"github.com/petermattis/goid"

	"gokernel/internal/device/cpu"
	"gokernel/internal/device/shapes"
)

// ErrRehearsed is the error of a value that an estimate made, and that something kept.
var ErrRehearsed = errors.New("this tensor was made inside an estimate, so it has a shape but no values")

// A Rehearsal is an estimate in progress. The goroutine that began it, and those that this starts, are in
// a world of their own, where the same planner and allocator work on stand-ins for the devices. Every
// value has a second state there, so the other goroutines go on in the real world, and notice nothing.
type Rehearsal struct {
	// Unreached, if not nil, lists older values that the program no longer reaches. A collection cannot
	// find those that its caller keeps in order to put them back. It is called with the engine locked.
	Unreached func() []*Value

	membership
	number  uint32
	waiting world  // the real one while the rehearsal is staged, and otherwise its own
	twins   []twin // likewise
	pruneAt int
	crossed bool // whether the real world has been used meanwhile

	made        uint64 // see Mark
	collections int
	undo        []func()
	findings    Findings
}

var (
	oneRehearsal  sync.Mutex
	lastRehearsal uint32
)

// Rehearse begins a rehearsal, once any other has ended. The same goroutine must End it.
func Rehearse() (*Rehearsal, error) {
	if Rehearsing() {
		return nil, errors.New("an estimate cannot be made inside another")
	}
	oneRehearsal.Lock()
	mu.Lock()
	defer mu.Unlock()
	lastRehearsal++
	r := &Rehearsal{number: lastRehearsal, membership: newMembership()}
	actual, err := deviceFor(false)
	if err != nil {
		actual, r.findings.Unusable = newDevice("cpu", OnDevice, cpu.Backend{}), err
	}
	r.waiting = world{
		main: actual.standIn(), host: hostDevice.standIn(), parking: parking.standIn(),
		plans: map[string]*plan{}, pools: map[int64]*Pool{}, unpooled: &Pool{},
	}
	caller := currentPool()
	older := slices.Clone(unpooled.awaited)
	for _, p := range pools {
		older = append(older, p.awaited...)
	}
	for _, d := range allDevices() {
		for s := range d.live {
			if v := s.owner.Value(); v != nil {
				older = append(older, v)
			}
		}
	}
	running.Store(r)
	r.stage(true)
	r.adoptOlder(older, caller)
	mainDevice.bound(actual)
	hostDevice.bound(r.waiting.host)
	return r, nil
}

// adoptOlder gives the values that exist their second state, and the caller a pool if it has one.
func (r *Rehearsal) adoptOlder(older []*Value, caller *Pool) {
	slices.SortFunc(older, func(a, b *Value) int { return int(a.serial) - int(b.serial) })
	for _, v := range older {
		v.remember()
	}
	if caller != r.waiting.unpooled {
		pools[goid.Get()] = &Pool{goroutine: goid.Get(), origin: caller.origin}
	}
	for _, v := range caller.awaited {
		v.awaitedBy, currentPool().awaited = currentPool(), append(currentPool().awaited, v)
	}
}

func (d *device) standIn() *device {
	b := shapes.New(d.backend, d.allocator.Stats().Reserved)
	s := newDevice(d.name, d.memory, b)
	s.floor, s.needed, s.tally = d.floor, d.needed, newTally(s, b)
	return s
}

// bound gives a stand-in that has the older values the room and the limit of the actual device.
func (d *device) bound(actual *device) {
	d.tally.backend.Bound(true)
	_ = d.allocator.SetLimit(actual.allocator.Stats().Limit) // the same values fit under it there
	d.tally.Before, d.tally.Line = d.level().bytes, Origin{}
}

// Undo has f called when the caller's rehearsal ends, the latest first. Outside one, it does nothing.
func Undo(f func()) {
	inRehearsal(func(r *Rehearsal) { r.undo = append(r.undo, f) })
}

func inRehearsal(f func(*Rehearsal)) {
	if Rehearsing() {
		mu.Lock()
		defer mu.Unlock()
		if staged != nil {
			f(staged)
		}
	}
}

// End leaves every older value as it is in the real world, and every value made in the rehearsal unusable.
func (r *Rehearsal) End() Findings {
	defer oneRehearsal.Unlock()
	r.leave()
	for _, undo := range slices.Backward(r.undo) {
		undo()
	}
	return r.findings
}

func (r *Rehearsal) leave() {
	mu.Lock()
	defer mu.Unlock()
	r.findings.Device, r.findings.Host = mainDevice.tally.conclude(), hostDevice.tally.conclude()
	r.findings.Made = r.made
	standIn := mainDevice.tally.backend
	delete(pools, goid.Get())
	stragglers := len(pools) > 0
	r.stage(false)
	running.Store(nil)
	r.disband()
	if stragglers {
		r.pinOlder()
	}
	opened := standIn.Restore()
	if r.crossed {
		clear(plans) // they may use what has just been destroyed
	}
	if opened && mainDevice.allocator.Stats().Reserved == 0 {
		_ = closeMainDevice() // the next use reports a device that is broken
	}
	r.twins, r.waiting = nil, world{}
}

// pinOlder leaves the values to the collector, since goroutines that outlive the rehearsal will give back counts that they took in it.
func (r *Rehearsal) pinOlder() {
	for _, t := range r.twins {
		if v := t.value.Value(); v != nil {
			v.uses += 1 << 30
		}
	}
}

// makeRoom lifts the bounds of a rehearsal that has run out of memory, and reports whether to try again.
func makeRoom(err error, at Origin) bool {
	shortage, ok := errors.AsType[*OutOfMemoryError](err)
	if staged == nil || !ok {
		return false
	}
	if shortage.OnHost {
		return hostDevice.tally.overflow(at)
	}
	return mainDevice.tally.overflow(at)
}
