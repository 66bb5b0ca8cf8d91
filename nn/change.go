package nn

import (
	"gokernel/internal/compute/cast"
	"gokernel/internal/compute/engine"
	"gokernel/internal/memory"
	"gokernel/tensor"
)

// A change is new tensors for some places, which take them all at once or not at all. It needs mu throughout.
type change struct {
	places []**tensor.Tensor
	next   []*tensor.Tensor // retained
}

func (c *change) set(place **tensor.Tensor, next *tensor.Tensor, kind memory.Kind) {
	engine.Tag(kind, cast.Value(next))
	engine.Retain(cast.Value(next))
	c.places, c.next = append(c.places, place), append(c.next, next)
}

// commit computes the new tensors, over the old ones where it can.
func (c *change) commit() error {
	if len(c.places) == 0 {
		return nil
	}
	previous := make([]*engine.Value, len(c.places))
	for i, place := range c.places {
		previous[i] = cast.Value(*place)
	}
	if err := engine.Replace(previous, cast.Values(c.next...)); err != nil {
		return err
	}
	for i, place := range c.places {
		journaled(place, c.next[i])
	}
	return nil
}

// discard ends a change, whether or not it was committed.
func (c *change) discard() { engine.Release(cast.Values(c.next...)...) }

// temporarily runs f, and releases the tensors that it makes unless something has kept them.
func temporarily(f func()) {
	tensor.Scope(func() *tensor.Tensor {
		f()
		return nil
	})
}

// journaled sets a place that mu guards, in a way that the end of an estimate undoes.
func journaled[T any](place *T, next T) {
	engine.Journal(place, &mu)
	*place = next
}
