package engine

import (
	"slices"

	"github.com/petermattis/goid"
)

// A Pool owns the values that one goroutine makes, until it is drained. Where a goroutine has no
// pool, its values are left to Collect. Only that goroutine may use a pool's methods.
//
// Each goroutine flushes only the values that it has held, so a failure reaches the one that caused it.
type Pool struct {
	// Estimator, if not nil, makes the goroutine's estimates.
	Estimator Estimator

	goroutine int64
	origin    func() Origin
	poll      func()
	values    []*Value
	awaited   []*Value // the pending values that it has held since its last flush

	saved           []*Value
	flushed, failed bool
	making          Kind
	showing         bool
}

var (
	pools = map[int64]*Pool{}
	// unpooled stands in for the pool of every goroutine that has none. It owns nothing.
	unpooled = &Pool{}
)

func currentPool() *Pool {
	if pool := pools[goid.Get()]; pool != nil {
		return pool
	}
	return unpooled
}

func (p *Pool) hold(values []*Value) {
	for _, v := range values {
		if v == nil {
			continue
		}
		v.remember()
		if v.holds++; v.recipe != nil && v.awaitedBy != p && !v.isAlias() {
			p.await(v)
		}
	}
}

func (p *Pool) await(v *Value) {
	if len(p.awaited) == cap(p.awaited) { // so that code that never flushes does not grow it for ever
		p.awaited = slices.DeleteFunc(p.awaited, func(v *Value) bool { return v.recipe == nil })
	}
	v.awaitedBy, p.awaited = p, append(p.awaited, v)
}

// OpenPool returns the calling goroutine's pool, and whether it had to make one, which the caller must Close.
// If origin is not nil, it tells the pool from now on where new values come from.
func OpenPool(origin func() Origin) (pool *Pool, made bool) {
	mu.Lock()
	defer mu.Unlock()
	id := goid.Get()
	if pool = pools[id]; pool == nil {
		pool, made = &Pool{goroutine: id}, true
		pools[id] = pool
	}
	if origin != nil {
		pool.origin = origin
	}
	return pool, made
}

// Close ends a pool. What is still in it is on its way to code that does not count, so it is left to Collect.
func (p *Pool) Close() {
	mu.Lock()
	defer mu.Unlock()
	delete(pools, p.goroutine)
}

// OnPoll says how the goroutine looks for an interrupt.
func (p *Pool) OnPoll(poll func()) { p.poll = poll }

// Poll is for a long loop in compiled code. It may end the goroutine.
func (p *Pool) Poll() {
	if p.poll != nil {
		p.poll()
	}
}

// Mark is a level that the pool can be drained to.
func (p *Pool) Mark() int { return len(p.values) }

// Exchange holds some values and lets others go. Those stay alive until the pool is next drained,
// so whoever has just read one may finish with it.
func (p *Pool) Exchange(kept, dropped []*Value) {
	if len(kept)+len(dropped) == 0 {
		return
	}
	mu.Lock()
	defer mu.Unlock()
	p.hold(kept)
	for _, v := range dropped {
		if v != nil {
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
	mu.Lock()
	defer mu.Unlock()
	for _, v := range survivors {
		if v != nil {
			v.remember()
			v.uses++
		}
	}
	for _, v := range p.values[mark:] {
		v.unuse()
	}
	clear(p.values[mark:])
	p.values = p.values[:mark]
	for _, v := range survivors {
		if v != nil {
			p.values = append(p.values, v)
		}
	}
}

var lastSerial uint64

// adopt gives a new value its identity and its first use, which belongs to the goroutine's pool.
func adopt(v *Value) (pooled bool) {
	pool := currentPool()
	identify(v, pool)
	if v.uses++; pool == unpooled {
		return false
	}
	pool.values = append(pool.values, v)
	return true
}

func identify(v *Value, pool *Pool) {
	lastSerial++
	v.serial = lastSerial
	if pool.origin != nil {
		v.origin = pool.origin()
	}
	if staged != nil {
		staged.addNew(v, pool)
	}
}
