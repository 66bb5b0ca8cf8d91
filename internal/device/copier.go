package device

import (
	"context"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"gokernel/internal/memory/alloc"
	"gokernel/internal/units"
)

// A Copier moves arrays between the host and a device, beside the queue: steps do not wait for its copies.
// It needs no turn at the Executor. A copy is complete when it returns, unless its context has ended it.
type Copier interface {
	// Wait comes first. It returns once the steps that were queued before the Copier was made are done.
	Wait() error
	Upload(ctx context.Context, dst alloc.Address, src []byte) error
	Download(ctx context.Context, dst []byte, src alloc.Address) error
	// Pin makes all later copies of a whole mapping quicker, at the price of about two copies.
	// The mapping may not be unmapped before the back end's Unpin or Close.
	Pin(mapping []byte)
	Close()
}

// ChunkBytes is the unit of a long copy: one huge page, which a core's cache can nearly hold.
const ChunkBytes = 2 * units.MiB

// InChunks visits each chunk of an array with its offset, on up to that many goroutines, until one fails or the context ends.
func InChunks(ctx context.Context, array []byte, workers int, visit func(chunk []byte, offset alloc.Address) error) error {
	var next atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	for range min(workers, (len(array)+ChunkBytes-1)/ChunkBytes) {
		group.Go(func() (err error) {
			for err = ctx.Err(); err == nil; {
				start := int(next.Add(ChunkBytes) - ChunkBytes)
				if start >= len(array) {
					break
				}
				if err = visit(array[start:min(start+ChunkBytes, len(array))], alloc.Address(start)); err == nil {
					err = ctx.Err()
				}
			}
			return err
		})
	}
	return group.Wait()
}
