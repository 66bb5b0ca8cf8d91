package gpu

import (
	"context"
	_ "embed" // for the kernels
	"math"

	"gokernel/internal/device"
)

//go:embed scan.cu
var scanText string

// minScanSpan keeps the work area small beside the array.
const minScanSpan = 32

// scanChunks cuts each line so that a thread adds about as many earlier chunks as elements of its own.
func scanChunks(spec device.Scan) (span, chunks int) {
	span = max(minScanSpan, int(math.Sqrt(float64(spec.Length))))
	return span, divideUp(spec.Length, span)
}

// ScanWork is the size of a scan's work area, which has the sum of each chunk.
func ScanWork(spec device.Scan) int64 {
	_, chunks := scanChunks(spec)
	if chunks == 1 {
		return 0
	}
	return int64(spec.Outer * chunks * spec.Inner * spec.Type.Wide().Size())
}

// Scan prepares running totals: one kernel sums the chunks of each line, and a second runs through them.
func (b *Backend) Scan(spec device.Scan) (device.Step, error) {
	code, err := b.compile(summing(spec.Type, scanText), true)
	if err != nil {
		return device.Step{}, err
	}
	span, chunks := scanChunks(spec)
	count := spec.Outer * chunks * spec.Inner
	words := []uintptr{uintptr(count), uintptr(spec.Length), uintptr(spec.Inner), uintptr(span), uintptr(chunks), 0, 0, 0}
	args, blocks := pointersTo(words), divideUp(count, blockThreads)
	return device.Step{WorkBytes: ScanWork(spec), Source: code.source, Run: func(_ context.Context, l *device.Launch) error {
		words[5], words[6], words[7] = l.Buffers[0], l.Buffers[1], l.Work
		return b.enqueue(&code.warm, spec.Cost(), func() error {
			if chunks > 1 {
				if err := b.context.Launch(code.main, blocks, blockThreads, args); err != nil {
					return err
				}
			}
			return b.context.Launch(code.finish, blocks, blockThreads, args)
		})
	}}, nil
}
