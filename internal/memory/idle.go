package memory

import (
	"context"
	"sync"
	"time"

	"gokernel/internal/units"
)

// cacheLifetime lets the cells of a Run All reuse each other's memory, and keeps it from other users no longer.
const cacheLifetime = 2 * time.Second

const (
	// neighbourPoll is how often an idle kernel looks at other processes. The cells of a Run All come sooner.
	neighbourPoll = 500 * time.Millisecond
	// noticeableGrowth is less than any new context takes, and more than the figures wander.
	noticeableGrowth = 32 * units.MiB
)

// Idle gives memory back while no cell runs. Its methods are called by one goroutine at a time.
type Idle struct {
	// ParkAfter is the time after which the device is given back too, or 0 for never.
	ParkAfter time.Duration
	// Shared gives the device back as soon as another process starts or grows on it.
	Shared bool

	others  *int64 // the least that other processes have held since the device was last given back, or nil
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
	if i.Shared {
		i.working.Go(func() {
			if err := i.yield(ctx, owner); err != nil && ctx.Err() == nil {
				complain(err)
			}
		})
	} else {
		i.others = nil
	}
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

// yield parks whenever other processes have grown, until the context ends. Growth during a cell counts too.
func (i *Idle) yield(ctx context.Context, owner Owner) error {
	for waited := false; owner.MainHeap() != nil; waited = true {
		report, err := owner.Describe()
		if err != nil || report.Device == "cpu" {
			return err
		}
		others := report.Others()
		if i.others == nil || !report.Open || others < *i.others {
			i.others = &others
		}
		if waited && others >= *i.others+noticeableGrowth {
			if _, err := owner.Park(ctx, neighbourPoll); err != nil {
				i.others = &others
				return err
			}
		}
		if !sleep(ctx, neighbourPoll) {
			break
		}
	}
	return nil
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
