package engine

import (
	"cmp"
	"context"
	"slices"

	"gokernel/internal/memory/alloc"
)

// TakeScalars reads held values of one element, up to the first that is still pending, and gives up their holds.
// It computes nothing. A value that has failed reads as nil, and so do all in an estimate.
func TakeScalars(held []*Value) (elements [][]byte) {
	e := Current()
	e.mu.Lock()
	defer e.mu.Unlock()
	_ = e.admit(context.Background()) // which only an interrupt fails
	var scalars []scalar
	for _, v := range held {
		v = e.own(v)
		if v.recipe != nil {
			break
		}
		if v.storage != nil && e.fork == nil {
			v.storage.pin()
			scalars = append(scalars, scalar{v.storage, v.bytes(), len(elements)})
		}
		elements = append(elements, nil)
		v.unhold()
		v.unuse()
	}
	_ = e.perform(context.Background(), &task{ // a broken device fails the next step too
		run: func(ctx context.Context) error { return downloadTogether(ctx, scalars, elements) },
		done: func(error) {
			for _, s := range scalars {
				s.unpin()
			}
		},
	}, 0)
	return elements
}

type scalar struct {
	*storage
	bytes int64
	index int // in the result
}

// widestGap is about as many bytes as take the time of starting another copy from a GPU.
const widestGap = 32 << 10

// downloadTogether copies neighbours in a slab at once, with what lies between them.
func downloadTogether(ctx context.Context, scalars []scalar, elements [][]byte) error {
	slices.SortFunc(scalars, func(a, b scalar) int { return cmp.Compare(a.block.Address, b.block.Address) })
	for len(scalars) > 0 {
		first, n := scalars[0].block, 1
		for n < len(scalars) && scalars[n].block.Neighbours(first.Block) && scalars[n].block.Address-scalars[n-1].block.Address <= widestGap {
			n++
		}
		span := make([]byte, scalars[n-1].block.Address-first.Address+alloc.Address(scalars[n-1].bytes))
		if err := scalars[0].device.Download(ctx, span, first.Address); err != nil {
			return err
		}
		for _, s := range scalars[:n] {
			elements[s.index] = span[s.block.Address-first.Address:][:s.bytes]
		}
		scalars = scalars[n:]
	}
	return nil
}
