package engine

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"gokernel/internal/device"
)

// concurrentCopies lets one value's host memory be mapped while others are on the bus.
const concurrentCopies = 3

// background is the jobs that copy values while the cell goes on.
type background struct {
	ctx     context.Context // nil until the next job
	cancel  context.CancelFunc
	running int

	moving int       // the copies that are on the bus
	since  time.Time // when that number last changed
}

// stop cancels the jobs, and reports whether there are any.
func (b *background) stop() bool {
	if b.ctx != nil {
		b.cancel()
		b.ctx = nil
	}
	return b.running > 0
}

// inBackground starts a job that nobody waits for. An estimate does it at once, so that its report is repeatable.
// It is called with the lock, and the work runs without it.
func (e *Engine) inBackground(work func(context.Context)) {
	b := &e.spill.copies
	if b.ctx == nil {
		b.ctx, b.cancel = context.WithCancel(context.Background())
	}
	e.jobs++
	b.running++
	ctx := b.ctx
	job := func() {
		work(ctx)
		e.mu.Lock()
		defer e.mu.Unlock()
		e.jobs--
		b.running--
		e.wake()
	}
	if e.fork != nil {
		e.unlocked(job)
	} else {
		go job()
	}
}

// A backgroundCopy moves one value's bytes between the main device and the host.
type backgroundCopy struct {
	from *storage // pinned, and marked as moving, from start to end
	// run works without the lock, and done follows it with the lock.
	run  func(context.Context, device.Copier) error
	done func(error)
}

// startCopies is called by a job, with the lock, which it lets go of meanwhile. The copies wait for the
// steps that are queued now, so those that the job goes on to launch overlap them.
func (e *Engine) startCopies(copies []backgroundCopy) {
	if len(copies) == 0 {
		return
	}
	var bytes int64
	for _, c := range copies {
		c.from.pin()
		c.from.moving = true
		bytes += c.from.block.Bytes
	}
	d := e.main
	var copier device.Copier
	var failure error
	e.unlocked(func() { copier, failure = d.Copier(bytes) })
	e.inBackground(func(ctx context.Context) {
		if failure == nil {
			defer copier.Close()
			failure = copier.Wait()
		}
		var group errgroup.Group
		group.SetLimit(concurrentCopies)
		if e.fork != nil {
			group.SetLimit(1)
		}
		for _, c := range copies {
			group.Go(func() error {
				e.runCopy(ctx, c, copier, failure)
				return nil
			})
		}
		_ = group.Wait() // each has had its error
	})
}

func (e *Engine) runCopy(ctx context.Context, c backgroundCopy, copier device.Copier, err error) {
	if err == nil {
		err = ctx.Err()
	}
	if err == nil {
		err = e.timed(func() error { return c.run(ctx, copier) })
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	c.from.moving = false
	c.done(err)
	c.from.unpin()
	e.wake()
}
