// Package shapes is the back end of an estimate. It stands in for a real one: it has that one's room
// and asks for that one's work areas, but its memory is only counted, and its steps do nothing.
package shapes

import (
	"context"
	"sync"
	"time"

	"gokernel/internal/device"
	"gokernel/internal/device/gpu"
	"gokernel/internal/memory"
	"gokernel/internal/memory/alloc"
)

// firstAddress is beyond the address space, so that the collector takes no address for a pointer of its own.
const firstAddress = 1 << 56

// Backend implements device.Backend, and is safe for concurrent use.
type Backend struct {
	actual *device.Executor
	gpu    *gpu.Backend // the actual back end, or nil on the CPU
	before memory.Usage
	room   int64 // for tensors, and for what the context and the libraries add

	mu       sync.Mutex
	bounded  bool
	mapped   int64
	next     alloc.Address
	overhead memory.Overhead
	used     map[string]bool // libraries, by name
	restore  func()          // of the GPU's libraries, once one has been asked
}

// New returns a stand-in for a device from which tensors have reserved some bytes.
func New(actual *device.Executor, reserved int64) *Backend {
	b := &Backend{actual: actual, before: actual.Usage(), next: firstAddress, used: map[string]bool{}}
	actual.With(func(backend device.Backend) { b.gpu, _ = backend.(*gpu.Backend) })
	b.room = b.before.Free + reserved
	b.overhead.Context, b.overhead.Libraries = b.before.Context, b.before.Libraries
	return b
}

// Traits are the real device's, so that plans are too.
func (b *Backend) Traits() device.Traits { return b.actual.Traits }

// Bound says whether Map refuses what the real device has no room for. At first it does not.
func (b *Backend) Bound(on bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.bounded = on && b.before.Total > 0
}

// Room is the most that tensors could reserve on the real device.
func (b *Backend) Room() int64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.tensorRoom()
}

func (b *Backend) tensorRoom() int64 {
	if b.gpu == nil {
		return b.room
	}
	return max(b.room-(b.overhead.Context-b.before.Context)-(b.overhead.Libraries-b.before.Libraries), 0)
}

// Growth is how much more is mapped than on the real device.
func (b *Backend) Growth() int64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.mapped - (b.room - b.before.Free)
}

// Usage is what the real device would report.
func (b *Backend) Usage() memory.Usage {
	b.mu.Lock()
	defer b.mu.Unlock()
	usage := b.before
	usage.Free = max(b.tensorRoom()-b.mapped, 0)
	return usage
}

// Map counts the bytes, and gives an address at which there is nothing.
func (b *Backend) Map(bytes int64) (alloc.Address, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.open()
	if b.bounded && b.mapped+bytes > b.tensorRoom() {
		return 0, alloc.ErrExhausted
	}
	b.mapped += bytes
	b.next += alloc.Address(alloc.Footprint(1)) // only a slab has blocks beyond its start
	return b.next, nil
}

// Unmap counts the bytes back.
func (b *Backend) Unmap(_ alloc.Address, bytes int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.mapped -= bytes
}

// Upload copies nothing.
func (*Backend) Upload(alloc.Address, []byte) error { return nil }

// Download copies nothing.
func (*Backend) Download([]byte, alloc.Address) error { return nil }

// Copier copies nothing either.
func (*Backend) Copier(int64) (device.Copier, error) { return copier{}, nil }

// Unpin has nothing to undo.
func (*Backend) Unpin(alloc.Address) {}

type copier struct{}

func (copier) Upload(context.Context, alloc.Address, []byte) error   { return nil }
func (copier) Download(context.Context, []byte, alloc.Address) error { return nil }
func (copier) Wait() error                                           { return nil }
func (copier) Pin([]byte)                                            {}
func (copier) Close()                                                {}

// Time finds that steps take none.
func (*Backend) Time(run func() error) (time.Duration, error) { return 0, run() }

// Wait has nothing to wait for.
func (*Backend) Wait() error { return nil }

// ReleaseLibraries leaves the real ones alone.
func (*Backend) ReleaseLibraries() {}

// Close leaves the real device alone.
func (*Backend) Close() error { return nil }

// Restore destroys what the real libraries made in order to answer, and reports whether that opened the context.
func (b *Backend) Restore() (opened bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.restore == nil {
		return false
	}
	b.actual.With(func(device.Backend) { b.restore() })
	return !b.before.Open
}
