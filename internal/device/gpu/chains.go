package gpu

import (
	"github.com/hashicorp/golang-lru/v2/simplelru"

	"gokernel/internal/device/cuda"
)

const (
	chainLength = 16
	// sightings is how often some kernels must come together before they get a graph, which takes as long to make as 30 launches.
	sightings  = 4
	mostChains = 128
)

// A chainKey is the kernels of a chain, in order.
type chainKey [chainLength]cuda.Function

// chains are CUDA graphs of the kernels that often follow each other. Giving each kernel of one its
// new arguments, and launching that, takes the driver a quarter of the time of separate launches.
type chains struct {
	context *cuda.Context
	measure func(func() error) error // accounts for the device memory that they take
	known   *simplelru.LRU[chainKey, *chain]
}

type chain struct {
	*cuda.Chain // nil until it has been seen often enough, and if it could not be made
	seen        int
}

func newChains(context *cuda.Context, measure func(func() error) error) *chains {
	known, _ := simplelru.NewLRU(mostChains, func(_ chainKey, c *chain) { // which fails only for a size of 0
		if c.Chain != nil {
			_ = measure(c.Destroy) // a broken context fails the next launch too
		}
	})
	return &chains{context, measure, known}
}

// launch makes the launches that a function gives, from 0 to chainLength.
func (cs *chains) launch(at func(int) *handedOver) error {
	c := cs.find(at)
	for i := range chainLength {
		var err error
		if call := at(i).bound(); c == nil {
			err = cs.context.Launch(call)
		} else {
			err = c.Set(i, call)
		}
		if err != nil {
			return err
		}
	}
	if c == nil {
		return nil
	}
	return c.Launch()
}

// find gives nil where there is no graph.
func (cs *chains) find(at func(int) *handedOver) *cuda.Chain {
	var key chainKey
	for i := range chainLength {
		key[i] = at(i).kernel.Function
	}
	c, known := cs.known.Get(key)
	if !known {
		c = &chain{}
		cs.known.Add(key, c)
	}
	c.seen++
	if c.seen == sightings {
		calls := make([]cuda.Call, chainLength)
		for i := range calls {
			calls[i] = at(i).bound()
		}
		_ = cs.measure(func() (err error) { // a full card may have no room for it, and can do without
			c.Chain, err = cs.context.NewChain(calls)
			return err
		})
	}
	return c.Chain
}
