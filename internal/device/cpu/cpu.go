// Package cpu is the back end that runs on the host's cores, in memory outside Go's heap.
// Each step is finished when its Run returns, and a long one looks at its context every few milliseconds.
package cpu

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"gokernel/internal/device"
	"gokernel/internal/memory"
	"gokernel/internal/memory/alloc"
	"gokernel/internal/memory/hostmem"
)

// Backend implements device.Backend.
type Backend struct{}

// Traits gives the same rates on every machine, so that a plan's memory is the same too. They are those of two cores.
func (Backend) Traits() device.Traits {
	return device.Traits{
		Name: "cpu", Model: fmt.Sprintf("CPU, %d threads", runtime.GOMAXPROCS(0)),
		OnHost: true, Rates: device.Rates{Bytes: 8, Flops: 4},
	}
}

// Usage reports the host's memory.
func (Backend) Usage() memory.Usage {
	total, free := hostmem.Read()
	return memory.Usage{Total: total, Free: free}
}

// Map refuses what the host has no room for, since Linux would grant it and later kill the process.
func (Backend) Map(bytes int64) (alloc.Address, error) {
	if !hostmem.HasRoom(bytes) {
		return 0, alloc.ErrExhausted
	}
	p, err := unix.MmapPtr(-1, 0, nil, uintptr(bytes), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if errors.Is(err, unix.ENOMEM) {
		return 0, alloc.ErrExhausted
	} else if err != nil {
		return 0, fmt.Errorf("mapping host memory: %w", err)
	}
	// Both are hints. Populating makes the memory count against the next request's room.
	pages := unsafe.Slice((*byte)(p), bytes)
	_ = unix.Madvise(pages, unix.MADV_HUGEPAGE)
	_ = device.InChunks(context.Background(), pages, runtime.GOMAXPROCS(0), func(chunk []byte, _ alloc.Address) error {
		return unix.Madvise(chunk, unix.MADV_POPULATE_WRITE)
	})
	return alloc.Address(p), nil
}

// Unmap gives memory back to the system.
func (Backend) Unmap(address alloc.Address, bytes int64) {
	_ = unix.MunmapPtr(pointer(address), uintptr(bytes)) // fails only for what Map did not return
}

// Upload copies src into tensor memory.
func (Backend) Upload(dst alloc.Address, src []byte) error {
	copy(array[byte](dst, len(src)), src)
	return nil
}

// Download copies tensor memory into dst.
func (Backend) Download(dst []byte, src alloc.Address) error {
	copy(dst, array[byte](src, len(dst)))
	return nil
}

// Time times run.
func (Backend) Time(run func() error) (time.Duration, error) {
	start := time.Now()
	err := run()
	return time.Since(start), err
}

// Wait has nothing to wait for.
func (Backend) Wait() error { return nil }

// ReleaseLibraries has nothing to release.
func (Backend) ReleaseLibraries() {}

// Close has nothing to close.
func (Backend) Close() error { return nil }

func pointer(address alloc.Address) unsafe.Pointer { return unsafe.Add(nil, address) }

func array[T any](address alloc.Address, n int) []T { return unsafe.Slice((*T)(pointer(address)), n) }

// step wraps work that needs no work area, and that returns early if the context ends.
func step(run func(context.Context, *device.Launch)) (device.Step, error) {
	return device.Step{Run: func(ctx context.Context, l *device.Launch) error {
		run(ctx, l)
		return ctx.Err()
	}}, nil
}
