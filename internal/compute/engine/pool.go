package engine

import (
	"slices"

	"gokernel/internal/memory"
)

// A Pool owns the values that one goroutine makes, until it is drained. Where a goroutine has no
// pool, its values are left to Collect. Only that goroutine may use a pool's methods.
//
// Each goroutine flushes only the values that it has held, so a failure reaches the one that caused it.
type Pool struct {
	// Estimator, if not nil, makes the goroutine's estimates.
	Estimator Estimator

	engine *Engine
	unbind func()
	origin Locator
	interruption

	values  []*Value
	awaited []*Value // the pending values that it has held since its last flush

	accumulation accumulation
	backEdges    map[any]*backEdge
	readings     map[reading]bool // room for keepsOldValues, which leaves it empty

	saved           []*Value
	flushed, failed bool
	making          memory.Kind
	showing         bool
}

// A Locator tells where a goroutine's new values come from, and whether its code only passes them to other operations.
type Locator func() (origin memory.Origin, intermediate bool)

// OpenPool returns the calling goroutine's pool, and whether it had to make one, which the caller must Close.
// If origin is not nil, it tells the pool from now on where new values come from.
func OpenPool(origin Locator) (pool *Pool, made bool) {
	pool = currentPool()
	if e := pool.engine; pool == e.unpooled {
		pool, made = e.openPool(), true
	}
	if origin != nil {
		pool.origin = origin
	}
	return pool, made
}

func (e *Engine) openPool() *Pool {
	p := &Pool{engine: e}
	p.unbind = bind(p)
	p.accumulation.restart()
	e.mu.Lock()
	defer e.mu.Unlock()
	e.pools++
	return p
}

// Close ends a pool. What is still in it is on its way to code that does not count, so it is left to Collect.
func (p *Pool) Close() {
	p.unbind()
	p.engine.mu.Lock()
	defer p.engine.mu.Unlock()
	p.engine.pools--
}

// Mark is a level that the pool can be drained to.
func (p *Pool) Mark() int { return len(p.values) }

// Exchange holds some values and lets others go. Those stay alive until the pool is next drained,
// so whoever has just read one may finish with it.
func (p *Pool) Exchange(kept, dropped []*Value) {
	if len(kept)+len(dropped) == 0 {
		return
	}
	p.engine.mu.Lock()
	defer p.engine.mu.Unlock()
	p.exchange(kept, dropped)
}

func (p *Pool) exchange(kept, dropped []*Value) {
	e := p.engine
	for _, v := range kept {
		if v != nil {
			p.hold(e.own(v))
		}
	}
	for _, v := range dropped {
		if v != nil {
			v = e.own(v)
			v.unhold()
			p.values = append(p.values, v)
		}
	}
}

// Drain releases what the pool has gained since mark, except the survivors, which it owns from then on.
func (p *Pool) Drain(mark int, survivors ...*Value) {
	if len(p.values) == mark && len(survivors) == 0 {
		return
	}
	e, end := p.engine, len(p.values)
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, v := range survivors {
		if v != nil {
			v = e.own(v)
			v.uses++
			p.values = append(p.values, v)
		}
	}
	for _, v := range p.values[mark:end] {
		v.unuse()
	}
	p.values = slices.Delete(p.values, mark, end)
}

func (p *Pool) hold(v *Value) {
	v.holds, v.intermediate = v.holds+1, false
	if v.recipe != nil && v.awaitedBy != p && !v.isAlias() {
		p.await(v)
	}
}

func (p *Pool) await(v *Value) {
	if len(p.awaited) == cap(p.awaited) { // so that code that never flushes does not grow it for ever
		p.awaited = slices.DeleteFunc(p.awaited, func(v *Value) bool { return v.recipe == nil })
	}
	v.awaitedBy, p.awaited = p, append(p.awaited, v)
}

// adopt gives a new value its identity and its first use, which belongs to the pool. It passes on what the Locator says.
func (p *Pool) adopt(v *Value) (intermediate bool) {
	v.uses++
	if p != p.engine.unpooled {
		p.values = append(p.values, v)
	}
	return p.identify(v)
}

func (p *Pool) identify(v *Value) (intermediate bool) {
	v.engine, v.serial, v.kind = p.engine, lastSerial.Add(1), p.making
	if p.origin != nil {
		v.origin, intermediate = p.origin()
	}
	if f := p.engine.fork; f != nil {
		f.noteNew(v)
	}
	return intermediate
}

// here is the line that the goroutine is running.
func (p *Pool) here() (origin memory.Origin) {
	if p.origin != nil {
		origin, _ = p.origin()
	}
	return origin
}

// Making gives a kind to the values that the goroutine makes, until done is called.
func (p *Pool) Making(kind memory.Kind) (done func()) {
	before := p.making
	p.making = kind
	return func() { p.making = before }
}

// Showing says that the values that the goroutine reads until done is called decide nothing, so an estimate need not mention them.
func (p *Pool) Showing() (done func()) {
	before := p.showing
	p.showing = true
	return func() { p.showing = before }
}
