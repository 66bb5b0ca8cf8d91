package gpu

import (
	"github.com/hashicorp/golang-lru/v2/simplelru"

	"gokernel/internal/device/cuda"
)

// mostGraphs bounds the device memory of a cache, in which a chain takes about 120 KiB.
const mostGraphs = 64

// A graphCache has CUDA graphs of the work that keeps coming back, which the driver launches much more quickly.
type graphCache[Key comparable] struct {
	// sightings is how often some work must come to repay its graph, which takes about 300 µs to make. It
	// rises while graphs are evicted before they have done so, as in a loop of more work than the cache holds.
	sightings int
	measure   func(func() error) error // accounts for the device memory that graphs take
	known     *simplelru.LRU[Key, *sighted]
}

type sighted struct {
	graph *cuda.Graph // nil until it has been seen often enough, and if it could not be made
	seen  int
	tried bool
}

func newGraphCache[Key comparable](sightings int, measure func(func() error) error) *graphCache[Key] {
	c := &graphCache[Key]{sightings: sightings, measure: measure}
	c.known, _ = simplelru.NewLRU(mostGraphs, func(_ Key, s *sighted) { // which fails only for a size of 0
		if s.graph == nil {
			return
		}
		_ = measure(s.graph.Destroy) // a broken context fails the next launch too
		if s.seen < c.sightings+2*sightings {
			c.sightings++
		} else {
			c.sightings = max(c.sightings-1, sightings)
		}
	})
	return c
}

// find gives nil where the work has no graph, and must be launched as usual.
func (c *graphCache[Key]) find(key Key, build func() (*cuda.Graph, error)) *cuda.Graph {
	s, known := c.known.Get(key)
	if !known {
		s = &sighted{}
		c.known.Add(key, s)
	}
	s.seen++
	if s.seen >= c.sightings && !s.tried {
		s.tried = true
		_ = c.measure(func() (err error) { // a full card may have no room for it
			s.graph, err = build()
			return err
		})
	}
	return s.graph
}

func (c *graphCache[Key]) clear() { c.known.Purge() }
