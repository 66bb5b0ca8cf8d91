package device

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"gokernel/internal/memory"
	"gokernel/internal/memory/alloc"
	"gokernel/internal/units"
)

// largeCopy is the size from which a Copier is quicker, and worth its setting up.
const largeCopy = 4 * units.MiB

// An Executor is the way to a back end for any number of goroutines. A GPU has one queue, so they take
// turns there, one call at a time: nobody waits for the whole of another's flush. On the host they need not.
//
// A call runs on its caller's goroutine, since waking another would cost more than a launch does.
type Executor struct {
	Traits
	backend Backend
	turn    sync.Mutex
	queued  atomic.Bool // whether there has been a launch since the last Wait
}

// NewExecutor takes charge of a back end.
func NewExecutor(b Backend) *Executor { return &Executor{Traits: b.Traits(), backend: b} }

// Do gives f a turn with the back end.
func (x *Executor) Do(f func(Backend) error) error {
	if !x.OnHost {
		x.turn.Lock()
		defer x.turn.Unlock()
	}
	return f(x.backend)
}

// Prepare compiles or plans a step.
func (x *Executor) Prepare(spec Spec) (step Step, err error) {
	err = x.Do(func(b Backend) (err error) {
		step, err = spec.prepare(b)
		return err
	})
	return step, err
}

// Run launches a step.
func (x *Executor) Run(ctx context.Context, step *Step, l *Launch) error {
	return x.Do(func(Backend) error {
		x.queued.Store(true)
		return step.Run(ctx, l)
	})
}

// Time is Run that waits for the step, and says how long it took.
func (x *Executor) Time(ctx context.Context, step *Step, l *Launch) (took time.Duration, err error) {
	err = x.Do(func(b Backend) (err error) {
		took, err = b.Time(func() error { return step.Run(ctx, l) })
		return err
	})
	return took, err
}

// Upload copies src to the device, after the queued work.
func (x *Executor) Upload(ctx context.Context, dst alloc.Address, src []byte) error {
	if len(src) < largeCopy {
		return x.Do(func(b Backend) error { return b.Upload(dst, src) })
	}
	return x.withCopier(len(src), func(c Copier) error { return c.Upload(ctx, dst, src) })
}

// Download waits for the queued work, and fills dst from the device.
func (x *Executor) Download(ctx context.Context, dst []byte, src alloc.Address) error {
	if len(dst) < largeCopy {
		return x.Do(func(b Backend) error { return b.Download(dst, src) })
	}
	return x.withCopier(len(dst), func(c Copier) error { return c.Download(ctx, dst, src) })
}

func (x *Executor) withCopier(bytes int, move func(Copier) error) error {
	c, err := x.Copier(int64(bytes))
	if err != nil {
		return err
	}
	defer c.Close()
	if err := c.Wait(); err != nil {
		return err
	}
	return move(c)
}

// Copier begins copies of about that many bytes. The caller closes it before the device is closed.
func (x *Executor) Copier(bytes int64) (c Copier, err error) {
	err = x.Do(func(b Backend) (err error) {
		c, err = b.Copier(bytes)
		return err
	})
	return c, err
}

// Pin is Copier.Pin. It takes no turn meanwhile, and on a broken device does nothing.
func (x *Executor) Pin(mapping []byte) {
	if c, err := x.Copier(0); err == nil {
		defer c.Close()
		c.Pin(mapping)
	}
}

// Unpin undoes Pin.
func (x *Executor) Unpin(address alloc.Address) { x.With(func(b Backend) { b.Unpin(address) }) }

// Wait returns when all queued work is done.
func (x *Executor) Wait() error {
	if !x.queued.Load() {
		return nil
	}
	return x.Do(func(b Backend) error {
		x.queued.Store(false)
		return b.Wait()
	})
}

// Map implements memory.Source.
func (x *Executor) Map(bytes int64) (address alloc.Address, err error) {
	err = x.Do(func(b Backend) (err error) {
		address, err = b.Map(bytes)
		return err
	})
	return address, err
}

// Unmap implements memory.Source.
func (x *Executor) Unmap(address alloc.Address, bytes int64) {
	x.With(func(b Backend) { b.Unmap(address, bytes) })
}

// Usage implements memory.Source.
func (x *Executor) Usage() (usage memory.Usage) {
	x.With(func(b Backend) { usage = b.Usage() })
	return usage
}

// With is Do for what cannot fail.
func (x *Executor) With(f func(Backend)) {
	_ = x.Do(func(b Backend) error {
		f(b)
		return nil
	})
}
