package cpu

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"

	"gokernel/internal/device"
	"gokernel/internal/dtype"
	"gokernel/internal/memory/alloc"
)

// A countdown is a context that ends when it has been asked some number of times.
type countdown struct {
	context.Context
	left atomic.Int64
}

func (c *countdown) Err() error {
	if c.left.Add(-1) < 0 {
		return context.Canceled
	}
	return nil
}

func TestASortStopsAnywhereAndThenRunsAgain(t *testing.T) {
	const n = 2 * longRow
	mapped := func(bytes int64) alloc.Address {
		address, err := Backend{}.Map(bytes + 1)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { Backend{}.Unmap(address, bytes+1) })
		return address
	}
	for _, length := range []int{n, 1024, 8} {
		step, _ := Backend{}.Sort(device.Sort{Type: dtype.Int32, Rows: n / length, Length: length})
		l := &device.Launch{Buffers: []alloc.Address{mapped(4 * n), mapped(4 * n)}, Work: mapped(step.WorkBytes)}
		input, result := array[int32](l.Buffers[0], n), array[int32](l.Buffers[1], n)
		r := rand.New(rand.NewPCG(1, 2))
		for i := range input {
			input[i] = int32(r.Uint32())
		}
		looks := int64(0)
		for ; ; looks += 7 {
			ctx := &countdown{Context: context.Background()}
			ctx.left.Store(looks)
			if err := step.Run(ctx, l); !errors.Is(err, context.Canceled) {
				break
			}
		}
		for row := range slices.Chunk(input, length) {
			slices.Sort(row)
		}
		if looks < n/sortPart || !slices.Equal(result, input) {
			t.Errorf("rows of %d looked at the context %d times; sorted: %t", length, looks, slices.Equal(result, input))
		}
	}
}
