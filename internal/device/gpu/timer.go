package gpu

import (
	"errors"
	"time"

	"gokernel/internal/device/cuda"
)

// A timer adds up the device's time over launches, by an event on each side of them.
type timer struct {
	context    *cuda.Context
	start, end cuda.Event
	total      time.Duration
}

// Time implements device.Backend.
func (b *Backend) Time(run func() error) (time.Duration, error) {
	t := &timer{}
	err := b.do(func() (err error) {
		t.context = b.context
		if t.start, err = b.context.NewEvent(true); err != nil {
			return err
		}
		if t.end, err = b.context.NewEvent(true); err != nil {
			return err
		}
		b.timer = t
		err = run()
		b.timer = nil
		return errors.Join(err, b.context.DestroyEvent(t.start), b.context.DestroyEvent(t.end))
	})
	return t.total, err
}

// time only launches if t is nil.
func (t *timer) time(launch func() error) error {
	if t == nil {
		return launch()
	}
	if err := errors.Join(t.context.Record(t.start), launch(), t.context.Record(t.end), t.context.Await(t.end)); err != nil {
		return err
	}
	elapsed, err := t.context.Elapsed(t.start, t.end)
	t.total += elapsed
	return err
}
