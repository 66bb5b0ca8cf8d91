package rt

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"gokernel/internal/compute/engine"
)

// These keep a sweep short. A container that exceeds one is not private, and is left to the collector.
const (
	mostReferences = 64   // in one container; its tensors do not count
	mostSurvivors  = 256  // of a sweep
	mostContainers = 1024 // between two sweeps
)

// Private is the memory of one notebook that only its running cell can reach: variables, and containers
// that cells have made. It keeps one rule: no other memory refers to any of it. So a container that the
// variables and the cell's frames do not lead to is garbage, and a sweep finds that out without a collection.
//
// Whatever would break the rule first makes the containers escape, with all that they lead to. That is
// a store to other memory, a value that goes to compiled code or into a channel, and the start of another
// goroutine. While one runs, it can read the variables, so a store to one of those is an escape too.
// An escape is always safe: it only leaves tensors to the collector.
//
// The zero value is ready to use. Nothing else is locked while mu is held.
type Private struct {
	// reflecting is set for good once a cell has had a reflect.Value, with which it can copy a tensor
	// reference from one place to another uncounted.
	reflecting atomic.Bool

	mu        sync.Mutex
	variables byAddress
	population
	search search
	serial atomic.Uint64 // of the latest container
	// era changes when all containers escape at once.
	era int
	// cells and others count the goroutines that run the notebook's code.
	cells, others int
	marks         uint64 // counts the calls of mark
}

// A population is the part of Private that an estimate puts back.
type population struct {
	containers byAddress
	boxes      map[*engine.Value]*container
	roots      map[*container]bool // the variables that may refer to containers
	// pinned is the serial of the latest container that frames out of sight may refer to.
	pinned uint64
	// changed says that a container has been made, or a reference overwritten, since the last sweep.
	changed bool
	// loose counts the containers that the last sweep found no variable to lead to.
	loose int
	// rollingBack says that a rollback, which no sweep can see, refers to containers.
	rollingBack bool
}

// A container is a variable, a struct, an array, a map, or all the interfaces and closures that one tensor is in.
type container struct {
	start, end uintptr
	elements   reflect.Value // a slice over all of its memory, or the map
	tensor     *engine.Value // in place of those, for boxes
	refers     bool          // whether it has references
	serial     uint64

	isVariable bool
	traits
	pointedTo bool // for a variable, whether a reference to it has been stored
	escaped   bool
	anchored  bool   // whether a variable leads to it
	seen      uint64 // the latest call of mark to reach it
}

type traits struct {
	isLocal bool // it is one of a frame's locals
	isGrown bool // append has made it
}

type byAddress []*container

// index gives the position of the container that has an address, or else where it would be.
func (list byAddress) index(address uintptr) (int, bool) {
	low, high := 0, len(list)
	for low < high {
		if middle := (low + high) / 2; list[middle].end <= address {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low, low < len(list) && list[low].start <= address
}

func (list *byAddress) insert(c *container) {
	i, _ := list.index(c.start)
	*list = slices.Insert(*list, i, c)
}

func (list *byAddress) remove(c *container) {
	if i, found := list.index(c.start); found {
		*list = slices.Delete(*list, i, i+1)
	}
}

// at gives the container or variable that has an address, or nil if that is not private.
func (p *Private) at(address unsafe.Pointer) *container {
	if i, found := p.containers.index(uintptr(address)); found {
		return p.containers[i]
	}
	if i, found := p.variables.index(uintptr(address)); found {
		return p.variables[i]
	}
	return nil
}

// containerOf describes the new memory behind a pointer, a slice or a map. It gives nil if that cannot be private.
func containerOf(v reflect.Value) *container {
	c, element := &container{start: v.Pointer()}, v.Type().Elem()
	switch v.Kind() {
	case reflect.Map:
		c.end, c.elements, c.refers = c.start+1, Copy(v), Refers(element) || Refers(v.Type().Key())
		return c
	case reflect.Slice:
		c.elements = v.Slice(0, v.Cap())
	default:
		c.elements = reflect.SliceAt(element, v.UnsafePointer(), 1)
	}
	s, length := shapeOf(element), c.elements.Len()
	c.end, c.refers = c.start+uintptr(length)*element.Size(), s.references > 0
	if c.end == c.start || s.hidden || s.references*length > mostReferences {
		return nil
	}
	return c
}

// Declare adds a new notebook variable.
func (p *Private) Declare(variable reflect.Value) {
	if !Leads(variable.Type()) {
		return
	}
	if c := containerOf(variable.Addr()); c != nil {
		p.mu.Lock()
		defer p.mu.Unlock()
		c.isVariable = true
		p.variables.insert(c)
	}
}

// Made tells of new memory, which nothing else refers to yet. Each tensor in it must have been counted.
func (f *Frame) Made(reference reflect.Value) { f.made(reference, traits{}) }

func (f *Frame) made(reference reflect.Value, t traits) {
	if !Refers(reference.Type()) {
		return
	}
	p := f.function.Private
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.belongsTo(f.goroutine) || p.size() >= mostContainers {
		return
	}
	if c := containerOf(reference); c != nil {
		c.serial, c.traits, p.changed = p.serial.Add(1), t, true
		p.containers.insert(c)
		f.goroutine.unswept++
	}
}

// remove is for a frame's local, whose tensors the frame is letting go.
func (p *Private) remove(local reflect.Value) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if c := p.at(addressOf(local)); c != nil {
		p.containers.remove(c)
		p.changed = true
	}
}

// Box counts the tensors in a value that goes into an interface, or that a closure binds.
func (f *Frame) Box(v reflect.Value) {
	p, tensors := f.function.Private, tensorsIn(v)
	p.mu.Lock()
	tensors = slices.DeleteFunc(tensors, func(tensor *engine.Value) bool {
		if !p.belongsTo(f.goroutine) {
			return false
		}
		known := p.boxes[tensor] != nil
		if !known && p.size() < mostContainers {
			p.addBox(&container{tensor: tensor, serial: p.serial.Add(1)})
		}
		return known
	})
	p.mu.Unlock()
	f.goroutine.pool.Exchange(tensors, nil)
}

func (p *Private) addBox(c *container) {
	if p.boxes == nil {
		p.boxes = map[*engine.Value]*container{}
	}
	p.boxes[c.tensor], p.changed = c, true
}

func (p *Private) size() int { return len(p.containers) + len(p.boxes) }

// belongsTo reports whether g is the one goroutine whose containers are private.
func (p *Private) belongsTo(g *goroutine) bool { return g.number == 0 && p.cells == 1 }

func (p *Private) isCrowded() bool { return p.others > 0 || p.cells > 1 }

// join counts a goroutine that starts to run the notebook's code or, with -1, that has ended.
func (p *Private) join(g *goroutine, count int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if g.number == 0 {
		p.cells += count
	} else {
		p.others += count
	}
	if count > 0 && (g.number != 0 || p.cells > 1) {
		p.escapeAll()
	}
}

// Share is Private.Share for the frame's notebook.
func (f *Frame) Share(values []reflect.Value) { f.function.Private.Share(values...) }

// Share precedes handing values to code whose use of them cannot be followed.
func (p *Private) Share(values ...reflect.Value) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.escape(p.find(func(s *search) {
		for _, v := range values {
			s.in(v)
		}
	}))
}

// storing precedes a store of references at an address, or in the map with that address. Look must search them.
func (p *Private) storing(address unsafe.Pointer, look func(*search)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	found := p.find(look)
	place := p.at(address)
	if place != nil && place.elements.Kind() == reflect.Map && place.refers && place.elements.Len() >= mostReferences {
		found, place = append(found, place), nil
	}
	if place == nil || place.isVariable && p.isCrowded() {
		p.escape(found)
		return
	}
	p.changed = true
	for _, c := range found {
		c.pointedTo = true
	}
	if place.isVariable && len(found) > 0 {
		if p.roots == nil {
			p.roots = map[*container]bool{}
		}
		p.roots[place] = true
	}
}

// storingValue is storing for one value, of any type.
func (p *Private) storingValue(address unsafe.Pointer, value reflect.Value) {
	if Refers(value.Type()) {
		p.storing(address, func(s *search) { s.in(value) })
	}
}

// storingElements is storing for the elements of a slice, of any type.
func (p *Private) storingElements(address unsafe.Pointer, values reflect.Value) {
	if values.Len() > 0 && Refers(values.Type().Elem()) {
		p.storing(address, func(s *search) { s.inElements(values) })
	}
}

// find runs a search. The list is good until the next. If the search gives up, nothing is private any longer.
func (p *Private) find(look func(*search)) []*container {
	s := &p.search
	clear(s.found)
	*s = search{private: p, found: s.found[:0]}
	if p.size()+len(p.variables) > 0 {
		look(s)
	}
	if s.gaveUp {
		p.variables = nil
		p.escapeAll()
		return nil
	}
	return s.found
}

// escape takes containers out of the private memory, with all that they lead to.
func (p *Private) escape(found []*container) {
	for pending := slices.Clone(found); len(pending) > 0; {
		c := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if c.escaped {
			continue
		}
		if p.rollingBack { // it may yet put an old reference back in c
			p.escapeAll()
		}
		c.escaped = true
		switch {
		case c.isVariable:
			p.variables.remove(c)
		case c.tensor != nil:
			delete(p.boxes, c.tensor)
		default:
			p.containers.remove(c)
		}
		if c.refers && (!c.isVariable || p.roots[c]) {
			delete(p.roots, c)
			pending = append(pending, p.find(func(s *search) { s.inElements(c.elements) })...)
		}
	}
}

// escapeAll leaves only the variables that nothing in memory refers to. It reads no memory, which another goroutine may be writing.
func (p *Private) escapeAll() {
	for _, c := range p.containers {
		c.escaped = true
	}
	for _, c := range p.boxes {
		c.escaped = true
	}
	p.variables = slices.DeleteFunc(p.variables, func(c *container) bool { return c.pointedTo })
	p.population = population{pinned: p.pinned}
	clear(p.search.found)
	p.era++
}

// Checkpoint precedes an estimate, whose goroutine takes the place of the running cell's, if there is one.
// Call restore once memory has been put back. What escapes in the estimate has escaped for good.
func (p *Private) Checkpoint(withinCell bool) (restore func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	saved, era := p.population, p.era
	p.containers, p.boxes, p.roots = slices.Clone(p.containers), maps.Clone(p.boxes), maps.Clone(p.roots)
	waiting := 0
	if withinCell {
		waiting, p.pinned = 1, p.serial.Load()
	}
	p.cells -= waiting
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.cells += waiting
		p.population, p.changed = saved, true
		if p.era != era || p.cells > waiting {
			p.escapeAll()
			return
		}
		var escaped []*container
		for _, c := range slices.Concat(p.containers, slices.Collect(maps.Values(p.boxes)), slices.Collect(maps.Keys(p.roots))) {
			if c.escaped {
				c.escaped, escaped = false, append(escaped, c)
			}
		}
		p.escape(escaped)
	}
}

func bySerial(a, b *container) int { return cmp.Compare(a.serial, b.serial) }
