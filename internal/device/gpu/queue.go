package gpu

import (
	"time"

	"gokernel/internal/device"
	"gokernel/internal/device/cuda"
)

// launchTime is what even the smallest step takes.
const launchTime = 5 * time.Microsecond

// The queue holds this many batches of work, so that an interrupt waits about 100 ms for it at most.
const (
	batches   = 4
	batchTime = 25 * time.Millisecond
)

// A queue keeps the host from running far ahead of the device.
type queue struct {
	context *cuda.Context
	ends    [batches]cuda.Event // a ring of the last batches' ends
	next    int
	filled  time.Duration // the estimated work in the batch being filled
}

func newQueue(context *cuda.Context) (q *queue, err error) {
	q = &queue{context: context}
	for i := range q.ends {
		if q.ends[i], err = context.NewEvent(false); err != nil {
			return nil, err
		}
	}
	return q, nil
}

// enqueue launches a step. The first launch of some code may take device memory, to load it or for
// its stack, so that is measured.
func (b *Backend) enqueue(warm *bool, cost device.Cost, launch func() error) error {
	return b.do(func() (err error) {
		if *warm {
			err = b.timer.time(launch)
		} else {
			err = b.measure(&b.libraryBytes, func() error { return b.timer.time(launch) })
		}
		if err != nil {
			return err
		}
		*warm = true
		return b.queue.added(b.price(cost))
	})
}

// longStreak is the number of our kernels in a row from which the launcher takes them. Anything else must wait
// for it, so it would only slow a loop that often reads a result or calls a library.
const longStreak = 16

// enqueueOwn is enqueue for our own kernels. Once warm they fail only with the context, so they may be launched later.
func (b *Backend) enqueueOwn(code *compiled, cost device.Cost, l *device.Launch, kernels ...*ownKernel) error {
	streak, work := b.streak, b.price(cost)
	each := func(launch func(*ownKernel) error) (err error) {
		for i := 0; i < len(kernels) && err == nil; i++ {
			err = launch(kernels[i])
		}
		return err
	}
	if streak >= longStreak && code.warm && b.queue.filled+work < batchTime && b.spareCore {
		b.queue.filled += work
		return each(func(k *ownKernel) error { return b.launcher.add(k, l) })
	}
	err := b.enqueue(&code.warm, cost, func() error {
		return each(func(k *ownKernel) error { return b.context.Launch(k.bound(l)) })
	})
	if b.timer == nil {
		b.streak = streak + 1
	}
	return err
}

func (b *Backend) price(cost device.Cost) time.Duration { return launchTime + b.rates().Time(cost) }

// added accounts for work that has just been queued, and waits while too much is ahead of it.
func (q *queue) added(work time.Duration) error {
	q.filled += work
	if q.filled < batchTime {
		return nil
	}
	if err := q.context.Record(q.ends[q.next]); err != nil {
		return err
	}
	// A long step counts for several batches, and is itself waited for if it fills the queue.
	behind := max(batches-int(q.filled/batchTime), 0)
	awaited := q.ends[(q.next+batches-behind)%batches]
	q.next, q.filled = (q.next+1)%batches, 0
	return q.context.Await(awaited)
}
