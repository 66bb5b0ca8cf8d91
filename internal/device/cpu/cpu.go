// Package cpu is the back end that runs on the host's cores, in memory outside Go's heap.
// Each step is finished when its Run returns.
package cpu

import (
	"errors"
	"fmt"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"

	"gokernel/internal/device"
	"gokernel/internal/memory/alloc"
	"gokernel/internal/memory/hostmem"
)

// Backend implements device.Backend.
type Backend struct{}

// Name returns "cpu".
func (Backend) Name() string { return "cpu" }

// Model says how many cores are in use.
func (Backend) Model() string { return fmt.Sprintf("CPU, %d threads", runtime.GOMAXPROCS(0)) }

// Usage reports the host's memory.
func (Backend) Usage() device.Usage {
	total, free := hostmem.Read()
	return device.Usage{Total: total, Free: free}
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
	memory := unsafe.Slice((*byte)(p), bytes)
	_ = unix.Madvise(memory, unix.MADV_HUGEPAGE)
	_ = unix.Madvise(memory, unix.MADV_POPULATE_WRITE)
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

// Wait has nothing to wait for.
func (Backend) Wait() error { return nil }

// ReleaseLibraries has nothing to release.
func (Backend) ReleaseLibraries() {}

// Close has nothing to close.
func (Backend) Close() error { return nil }

func pointer(address alloc.Address) unsafe.Pointer { return unsafe.Add(nil, address) }

func array[T any](address alloc.Address, n int) []T { return unsafe.Slice((*T)(pointer(address)), n) }

// step wraps work that needs no work area and cannot fail.
func step(run func(buffers []alloc.Address)) (device.Step, error) {
	return device.Step{Run: func(buffers []alloc.Address, _ alloc.Address) error {
		run(buffers)
		return nil
	}}, nil
}
