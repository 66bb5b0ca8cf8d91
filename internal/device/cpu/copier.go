package cpu

import (
	"context"
	"runtime"

	"gokernel/internal/device"
	"gokernel/internal/memory/alloc"
)

// copier copies on all cores. There is no queue to wait for.
type copier struct{}

// Copier implements device.Backend.
func (Backend) Copier(int64) (device.Copier, error) { return copier{}, nil }

// Unpin has nothing to undo.
func (Backend) Unpin(alloc.Address) {}

func (copier) Upload(ctx context.Context, dst alloc.Address, src []byte) error {
	return device.InChunks(ctx, src, runtime.GOMAXPROCS(0), func(chunk []byte, offset alloc.Address) error {
		return Backend{}.Upload(dst+offset, chunk)
	})
}

func (copier) Download(ctx context.Context, dst []byte, src alloc.Address) error {
	return device.InChunks(ctx, dst, runtime.GOMAXPROCS(0), func(chunk []byte, offset alloc.Address) error {
		return Backend{}.Download(chunk, src+offset)
	})
}

func (copier) Wait() error { return nil }
func (copier) Pin([]byte)  {}
func (copier) Close()      {}
