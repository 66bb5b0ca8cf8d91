package gpu

import (
	"context"
	_ "embed" // for the kernels
	"fmt"
	"math"

	"gokernel/internal/device"
	"gokernel/internal/device/cuda"
	"gokernel/internal/dtype"
)

//go:embed scan.cu
var scanText string

// scanChunks cuts lines into chunks, unless there are enough of them for the whole device. Each chunk is for a group of
// threads: a warp where the line is contiguous, and otherwise one, beside those of the neighbouring lines.
func scanChunks(spec device.Scan) (group, span, chunks int) {
	const (
		manyThreads  = 1 << 16
		shortestSpan = 32 // keeps the work area small beside the array
	)
	lines := spec.Outer * spec.Inner
	group, span = 1, int(math.Sqrt(float64(spec.Length))) // a thread then adds about as many earlier chunks as elements of its own
	if spec.Inner == 1 && spec.Length >= 2*warpThreads {
		group, span = warpThreads, spec.Length*lines/(2*manyThreads/warpThreads)
	}
	if span = max(span/group, shortestSpan) * group; lines*group >= manyThreads {
		span = spec.Length
	}
	return group, span, divideUp(spec.Length, span)
}

func scanSource(d dtype.DType, group int) string {
	return fmt.Sprintf("typedef %v Element;\ntypedef %v Sum;\n#define GROUP %d\n%s", d, d.Wide(), group, scanText)
}

// ScanWork is the size of a scan's work area, which has the sum of each chunk.
func ScanWork(spec device.Scan) int64 {
	_, _, chunks := scanChunks(spec)
	if chunks == 1 {
		return 0
	}
	return int64(spec.Outer * chunks * spec.Inner * spec.Type.Wide().Size())
}

// Scan prepares running totals: one kernel sums the chunks of each line, and a second runs through them.
func (b *Backend) Scan(spec device.Scan) (device.Step, error) {
	group, span, chunks := scanChunks(spec)
	code, err := b.compile(scanSource(spec.Type, group), true)
	if err != nil {
		return device.Step{}, err
	}
	count := spec.Outer * chunks * spec.Inner
	words := []uintptr{uintptr(count), uintptr(spec.Length), uintptr(spec.Inner), uintptr(span), uintptr(chunks), 0, 0, 0}
	args, blocks := pointersTo(words), divideUp(count*group, blockThreads)
	return device.Step{WorkBytes: ScanWork(spec), Source: code.source, Run: func(_ context.Context, l *device.Launch) error {
		words[5], words[6], words[7] = l.Buffers[0], l.Buffers[1], l.Work
		return b.enqueue(&code.warm, spec.Cost(), func() error {
			if chunks > 1 {
				if err := b.context.Launch(cuda.Call{Function: code.main, Blocks: blocks, Threads: blockThreads, Args: args}); err != nil {
					return err
				}
			}
			return b.context.Launch(cuda.Call{Function: code.finish, Blocks: blocks, Threads: blockThreads, Args: args})
		})
	}}, nil
}
