package gpu

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"unsafe"

	"gokernel/internal/device"
	"gokernel/internal/device/cuda"
	"gokernel/internal/memory/alloc"
	"gokernel/internal/units"
)

const (
	// mostStages is about how many cores it takes to keep the bus busy.
	mostStages = 12
	// directChunk takes about a millisecond.
	directChunk = 64 * units.MiB
)

// A bus is what a context has for copies. It reaches only pinned memory, and pinning an array takes
// longer than copying it. So chunks pass through a ring of pinned stages: while the bus serves one,
// the host's cores serve the others. Only memory that is copied again and again gets pinned itself.
type bus struct {
	up, down cuda.Stream
	idle     chan []byte // stages
	stages   int
	pinned   sync.Map // has the first address of each pinned mapping
}

type copier struct {
	*bus
	context *cuda.Context
	workers int
	queued  cuda.Event // the end of the queue when the copier was made
}

// Copier implements device.Backend.
func (b *Backend) Copier(bytes int64) (device.Copier, error) {
	c := &copier{workers: min(mostStages, runtime.GOMAXPROCS(0)+1, int(bytes/device.ChunkBytes)+1)}
	return c, b.do(func() (err error) {
		c.bus, c.context = b.bus, b.context
		if c.stages < c.workers {
			if err := b.measure(&b.libraryBytes, c.addStages); err != nil {
				return err
			}
		}
		if c.queued, err = b.context.NewEvent(false); err != nil {
			return err
		}
		return b.context.Record(c.queued)
	})
}

func (c *copier) addStages() error {
	if c.idle == nil {
		// A stream takes device memory. On a full card these stay the default one, and copies do not overlap steps.
		c.up, _ = c.context.NewStream()
		c.down, _ = c.context.NewStream()
		c.idle = make(chan []byte, mostStages)
	}
	for ; c.stages < c.workers; c.stages++ {
		stage, err := c.context.AllocPinned(device.ChunkBytes)
		if err != nil {
			return err
		}
		c.idle <- stage
	}
	return nil
}

// Pin leaves memory as it is if the driver refuses. Copies are then only slower.
func (c *copier) Pin(mapping []byte) {
	if c.context.Do(func() error { return c.context.Pin(mapping) }) == nil {
		c.pinned.Store(start(mapping), nil)
	}
}

// Unpin fails only in a broken context, which the next step reports.
func (b *Backend) Unpin(address alloc.Address) {
	if b.session == nil || !b.bus.isPinned(address) {
		return
	}
	b.bus.pinned.Delete(address)
	_ = b.do(func() error { return b.context.Unpin(address) })
}

func (b *bus) isPinned(address alloc.Address) bool {
	_, pinned := b.pinned.Load(address)
	return pinned
}

// closeBus gives back what would outlive the session if another one shares its context.
func (b *Backend) closeBus() (err error) {
	b.bus.pinned.Range(func(address, _ any) bool {
		err = errors.Join(err, b.context.Unpin(address.(alloc.Address)))
		return true
	})
	for range b.bus.stages {
		err = errors.Join(err, b.context.FreePinned(<-b.bus.idle))
	}
	return errors.Join(err, b.context.DestroyStream(b.bus.up), b.context.DestroyStream(b.bus.down))
}

func start(host []byte) alloc.Address { return alloc.Address(unsafe.Pointer(unsafe.SliceData(host))) }

func (c *copier) Upload(ctx context.Context, dst alloc.Address, src []byte) error {
	return c.copy(ctx, src, func(chunk, stage []byte, offset alloc.Address) error {
		if stage != nil {
			chunk = stage[:copy(stage, chunk)]
		}
		return c.context.UploadOn(c.up, dst+offset, chunk)
	})
}

func (c *copier) Download(ctx context.Context, dst []byte, src alloc.Address) error {
	return c.copy(ctx, dst, func(chunk, stage []byte, offset alloc.Address) error {
		if stage == nil {
			return c.context.DownloadOn(c.down, chunk, src+offset)
		}
		err := c.context.DownloadOn(c.down, stage[:len(chunk)], src+offset)
		copy(chunk, stage)
		return err
	})
}

// copy gives move a stage for each chunk, or nil if the array is pinned.
func (c *copier) copy(ctx context.Context, host []byte, move func(chunk, stage []byte, offset alloc.Address) error) error {
	if c.isPinned(start(host)) {
		return c.context.Do(func() (err error) {
			for done := 0; done < len(host) && err == nil; done += directChunk {
				err = errors.Join(move(host[done:min(done+directChunk, len(host))], nil, alloc.Address(done)), ctx.Err())
			}
			return err
		})
	}
	return device.InChunks(ctx, host, c.workers, func(chunk []byte, offset alloc.Address) error {
		stage := <-c.idle
		defer func() { c.idle <- stage }()
		return c.context.Do(func() error { return move(chunk, stage, offset) })
	})
}

func (c *copier) Wait() error {
	return c.context.Do(func() error { return c.context.Await(c.queued) })
}

// Close fails only in a broken context, which the next step reports.
func (c *copier) Close() {
	_ = c.context.Do(func() error { return c.context.DestroyEvent(c.queued) })
}
