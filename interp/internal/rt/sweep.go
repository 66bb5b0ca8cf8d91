package rt

import (
	"maps"
	"reflect"
	"slices"
	"unsafe"

	"gokernel/internal/compute/engine"
)

// This file finds the private containers that have become garbage, and gives back their holds.

// mostFrames bounds a sweep's way up the stack. Whatever the frames beyond could refer to is kept.
const mostFrames = 64

// ForgetReferences begins a new list of what the frame's registers refer to.
func (f *Frame) ForgetReferences() {
	if g := f.goroutine; len(g.references) > f.referenced {
		clear(g.references[f.referenced:])
		g.references = g.references[:f.referenced]
	}
	if f.live != nil {
		f.live, f.liveIn = nil, nil
	}
}

// Live lists some of a native's registers.
type Live struct {
	Each func(registers unsafe.Pointer, visit func(reflect.Value))
}

// ReferLater stands for ForgetReferences and Refer. The registers are read only if a sweep needs them.
func (f *Frame) ReferLater(live *Live, registers unsafe.Pointer) {
	f.ForgetReferences()
	f.live, f.liveIn = live, registers
}

// Refer adds to that list. It must have every live register by the next Sweep or CallDirectly.
func (f *Frame) Refer(live []reflect.Value) {
	g, p := f.goroutine, f.function.Private
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.belongsTo(g) && p.size() > 0 {
		g.references = append(g.references, p.find(func(s *search) {
			for _, v := range live {
				s.in(v)
			}
		})...)
	}
}

// Sweep precedes what may flush, and follows Keep. It releases the tensors of containers that nothing refers to.
func (f *Frame) Sweep() {
	g, p := f.goroutine, f.function.Private
	if g.unswept = 0; !p.needsSweep(g) {
		return
	}
	g.settle()
	dead, suspended := p.sweep(g)
	if len(dead)+len(suspended) == 0 {
		return
	}
	for _, c := range suspended {
		g.pool.Save(c.tensors())
	}
	g.undo.suspended = append(g.undo.suspended, suspended...)
	var grown []*engine.Value
	for _, c := range slices.Concat(dead, suspended) {
		if tensors := c.empty(); c.isGrown {
			grown = append(grown, tensors...)
		} else {
			g.pool.Exchange(nil, tensors)
		}
	}
	f.holdUnused()
	g.pool.Drain(f.mark)
	f.releaseGrown(grown)
}

// releaseGrown lets go of the tensors in slices that append has made. If one has been neither computed nor read,
// all stay until the next flush. The last iteration of a loop that appends then does what the others did.
func (f *Frame) releaseGrown(tensors []*engine.Value) {
	if len(tensors) == 0 {
		return
	}
	g := f.goroutine
	g.pool.Exchange(nil, tensors)
	if unused := g.pool.HoldUnused(f.mark); len(unused) > 0 {
		g.pool.Exchange(tensors, unused)
		g.guard.unused = append(g.guard.unused, tensors...)
	}
	g.pool.Drain(f.mark)
}

func (p *Private) needsSweep(g *goroutine) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.belongsTo(g) && p.size() > 0 && (p.changed || p.loose > 0 || p.rollingBack)
}

// sweepIfIdle releases what no variable leads to, unless a cell is running.
func (p *Private) sweepIfIdle(pool *engine.Pool) {
	p.mu.Lock()
	var dead []*container
	if p.cells == 0 {
		p.rollingBack, p.changed = false, true
		dead, _ = p.findGarbage(nil)
	}
	p.mu.Unlock()
	mark := pool.Mark()
	for _, c := range dead {
		pool.Exchange(nil, c.empty())
	}
	pool.Drain(mark)
}

// empty gives the holds of a container that is garbage, which the caller must end.
func (c *container) empty() []*engine.Value {
	tensors := c.tensors()
	if c.isLocal { // or its frame would end them again
		inspection.RLock()
		defer inspection.RUnlock()
		clearTensors(c.elements.Index(0))
	}
	return tensors
}

// clearTensors leaves the rest of an addressable value alone, since a pointer to a number in it may still be live.
func clearTensors(v reflect.Value) {
	switch {
	case !Contains(v.Type()):
	case v.Kind() == reflect.Array:
		for i := range v.Len() {
			clearTensors(v.Index(i))
		}
	case v.Kind() == reflect.Struct:
		for _, field := range shapeOf(v.Type()).fields {
			clearTensors(fieldOf(v, field))
		}
	default:
		v.SetZero()
	}
}

// tensors lists the holds that a container has.
func (c *container) tensors() (tensors []*engine.Value) {
	switch {
	case c.tensor != nil:
		return []*engine.Value{c.tensor}
	case c.elements.Kind() != reflect.Map:
		return appendElements(nil, c.elements)
	case Contains(c.elements.Type().Elem()):
		for _, value := range c.elements.Seq2() {
			tensors = appendTensors(tensors, value)
		}
		slices.SortFunc(tensors, func(a, b *engine.Value) int { return int(a.ID() - b.ID()) }) // so that runs agree
	}
	return tensors
}

func (p *Private) sweep(g *goroutine) (dead, suspended []*container) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.rollingBack || !p.belongsTo(g) { // the code has recovered, or another cell has begun
		p.escapeAll()
	}
	return p.findGarbage(g)
}

// findGarbage takes it out of the private memory. What is suspended can be reached from the goroutine's
// undo log alone, and so comes back if the next flush fails. The goroutine may be nil.
func (p *Private) findGarbage(g *goroutine) (dead, suspended []*container) {
	era := p.era
	if p.changed {
		p.anchor()
	}
	live, pinned := p.marks+1, p.pinned
	p.mark(live, func(s *search) {
		if g != nil {
			s.found = append(s.found, g.references...)
			pinned = max(pinned, g.top.searchStack(s))
		}
		p.each(func(c *container) {
			if c.serial <= pinned {
				s.add(c)
			}
		})
	})
	if g != nil {
		p.mark(live, g.undo.references)
	}
	if p.era != era { // a search gave up
		return nil, nil
	}
	p.changed, p.loose = false, 0
	p.each(func(c *container) {
		switch {
		case c.anchored:
		case c.seen == live:
			p.loose++
		case c.seen > live:
			suspended = append(suspended, c)
		default:
			dead = append(dead, c)
		}
	})
	if len(dead)+len(suspended) > 0 {
		isGarbage := func(c *container) bool { return !c.anchored && c.seen != live }
		p.containers = slices.DeleteFunc(p.containers, isGarbage)
		maps.DeleteFunc(p.boxes, func(_ *engine.Value, c *container) bool { return isGarbage(c) })
		slices.SortFunc(dead, bySerial)
		slices.SortFunc(suspended, bySerial)
	}
	if g != nil && len(g.undo.suspended) == 0 {
		g.undo.era = era
	}
	if p.size() > mostSurvivors {
		p.escapeAll()
	}
	return dead, suspended
}

func (p *Private) each(visit func(*container)) {
	for _, c := range p.containers {
		visit(c)
	}
	for _, c := range p.boxes {
		visit(c)
	}
}

// anchor finds the containers that variables lead to.
func (p *Private) anchor() {
	p.each(func(c *container) { c.anchored = false })
	p.mark(p.marks+1, func(s *search) {
		for variable := range p.roots {
			before := len(s.found)
			s.inElements(variable.elements)
			if len(s.found) == before {
				delete(p.roots, variable)
			}
		}
	})
	p.each(func(c *container) { c.anchored = c.seen == p.marks })
}

// mark stamps what a search finds, and all that this leads to, with a new number. It passes over
// what is anchored, or has a stamp of since or later.
func (p *Private) mark(since uint64, from func(*search)) {
	p.marks++
	p.find(func(s *search) {
		from(s)
		for i := 0; i < len(s.found); i++ {
			c := s.found[i]
			if c.isVariable || c.escaped || c.anchored || c.seen >= since {
				continue
			}
			c.seen = p.marks
			if c.refers {
				s.inElements(c.elements)
			}
		}
	})
	clear(p.search.found)
}

// searchStack adds what f and its callers refer to outside their registers. Some may not have told of those,
// as when compiled code calls back. It returns the serial of the latest container that those could know of.
func (f *Frame) searchStack(s *search) (pinned uint64) {
	for depth := 0; f != nil; f, depth = f.caller, depth+1 {
		s.boxes = 0
		s.inClosure(f.closure)
		if f.live != nil {
			f.live.Each(f.liveIn, s.in)
		}
		for _, result := range f.results {
			s.in(result)
		}
		if f.caller != nil && (depth == mostFrames || !f.isDirect && f.caller.function.Refers) {
			return f.born
		}
	}
	return 0
}

// references adds what a rollback would write to, or put back.
func (u *undoLog) references(s *search) {
	for i := range u.entries {
		e := &u.entries[i]
		if !e.leads {
			continue
		}
		s.add(s.private.at(e.place()))
		e.references(s)
	}
	for _, c := range u.suspended {
		if c.refers {
			s.inElements(c.elements)
		}
	}
}

func (e *entry) references(s *search) {
	if e.kind == mapEntry {
		s.in(e.inMap.key)
	}
	if e.old.IsValid() {
		s.in(e.old)
	}
}

func (u *undoLog) suspendedTensors() (tensors []*engine.Value) {
	for _, c := range u.suspended {
		tensors = append(tensors, c.tensors()...)
	}
	return tensors
}

// revive precedes a rollback of the log. Its old references count as stored from now on.
func (p *Private) revive(u *undoLog) {
	p.mu.Lock()
	for _, c := range u.suspended {
		switch {
		case u.era != p.era:
		case c.tensor == nil:
			p.containers.insert(c)
		case p.boxes[c.tensor] == nil:
			p.addBox(c)
		}
	}
	if u.era != p.era && len(u.suspended) > 0 { // they are no longer private, and must not refer to what is
		p.escapeAll()
	}
	p.rollingBack = true
	p.mu.Unlock()
	for i := range u.entries {
		if e := &u.entries[i]; e.leads {
			p.storing(e.place(), e.references)
		}
	}
}
