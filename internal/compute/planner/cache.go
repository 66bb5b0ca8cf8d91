package planner

import (
	"sync/atomic"
	"unsafe"

	lru "github.com/hashicorp/golang-lru/v2"
)

// cacheSize has room for an unrolled solver whose iterations all differ. Beyond it, the least recently used entry goes.
const cacheSize = 1024

// A Cache keeps the latest plans and layouts. It is safe for concurrent use.
type Cache struct {
	plans   *lru.Cache[string, *plan]
	layouts *lru.Cache[string, *Layout]

	planned, laidOut atomic.Int64
	changes          atomic.Int64 // counted after each change to the layouts
}

// found is what Find last gave for a graph, and the cache's changes before that.
type found struct {
	layout  *Layout
	changes int64
}

// NewCache returns an empty cache.
func NewCache() *Cache {
	c := &Cache{}
	c.plans, _ = lru.New[string, *plan](cacheSize) // these fail only for a size of 0
	c.layouts, _ = lru.New[string, *Layout](cacheSize)
	return c
}

// Find returns the layout that Keep was given for such a graph, or nil.
func (c *Cache) Find(g *Graph) *Layout {
	key, changes := g.exactKey(), c.changes.Load()
	l, _ := c.layouts.Get(unsafe.String(unsafe.SliceData(key), len(key))) // Get does not keep it
	g.found = found{l, changes}
	return l
}

// FindAgain is Find for a graph that only Rebind has changed since. It makes no key if the last one still holds.
func (c *Cache) FindAgain(g *Graph) *Layout {
	if g.found.layout != nil && g.found.changes == c.changes.Load() {
		return g.found.layout
	}
	return c.Find(g)
}

// Lay makes a new layout for a graph, from a cached plan if there is one.
func (c *Cache) Lay(g *Graph, devices Devices, options Options) (*Layout, error) {
	p, sizes := c.plan(g)
	c.laidOut.Add(1)
	return p.lay(g, sizes, devices, options)
}

func (c *Cache) plan(g *Graph) (*plan, *sizeTable) {
	form, sizes := g.formKey()
	p, known := c.plans.Get(form)
	if !known {
		p = newPlan(g, sizes)
		c.plans.Add(form, p)
		c.planned.Add(1)
	}
	return p, sizes
}

// Keep makes l the layout for every graph like g.
func (c *Cache) Keep(g *Graph, l *Layout) {
	c.layouts.Add(string(g.exactKey()), l)
	c.changes.Add(1)
}

// Forget drops the layout for g.
func (c *Cache) Forget(g *Graph) {
	c.layouts.Remove(string(g.exactKey()))
	c.changes.Add(1)
}

// ForgetLayouts drops all layouts, whose steps end with their device. Plans belong to no device.
func (c *Cache) ForgetLayouts() {
	c.layouts.Purge()
	c.changes.Add(1)
}

// ForgetFrugal drops the layouts that were made for want of room, so that the usual ones get another try.
func (c *Cache) ForgetFrugal() {
	for _, key := range c.layouts.Keys() {
		if l, ok := c.layouts.Peek(key); ok && l.Options != Usual {
			c.layouts.Remove(key)
			c.changes.Add(1)
		}
	}
}

// Made counts the plans and the layouts that have been made.
func (c *Cache) Made() (plans, layouts int64) { return c.planned.Load(), c.laidOut.Load() }
