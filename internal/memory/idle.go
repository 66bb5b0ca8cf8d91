package memory

import (
	"context"
	"sync"
	"time"
)

// cacheLifetime lets the cells of a Run All reuse each other's memory, and keeps it from other users no longer.
const cacheLifetime = 2 * time.Second

// Idle gives memory back while no cell runs. Its methods are called by one goroutine at a time.
type Idle struct {
	// ParkAfter is the time after which the device is given back too, or 0 for never.
	ParkAfter time.Duration

	cancel  context.CancelFunc
	working sync.WaitGroup
}

// Begin follows a cell. If parking fails, complain gets the error.
func (i *Idle) Begin(owner Owner, complain func(error)) {
	ctx, cancel := context.WithCancel(context.Background())
	i.cancel = cancel
	i.working.Go(func() {
		if sleep(ctx, cacheLifetime) {
			owner.Collect() // for what goroutines have left since the cell ended
			owner.EmptyCache()
		}
	})
	if delay := i.ParkAfter; delay > 0 {
		i.working.Go(func() {
			// A goroutine may be at work on the device, or start to be, so this goes on until a cell runs.
			for sleep(ctx, delay) {
				if _, err := owner.Park(ctx, delay); err != nil && ctx.Err() == nil {
					complain(err)
					return
				}
			}
		})
	}
}

// End precedes a cell. It cuts short any parking that is under way.
func (i *Idle) End() {
	if i.cancel != nil {
		i.cancel()
	}
	i.working.Wait()
}

// sleep reports false if it was cut short.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
