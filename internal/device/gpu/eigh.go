package gpu

import (
	_ "embed" // for the kernel
	"fmt"

	"gokernel/internal/device"
	"gokernel/internal/device/cuda"
	"gokernel/internal/dtype"
)

//go:embed eigh.cu
var eighText string

const (
	// eighLargest is the side of the largest matrix whose vectors fit a block's shared memory.
	eighLargest = 384
	eighThreads = 512
)

// suitsABlock reports whether eigh.cu is quicker than cuSOLVER, which gives the whole device to one matrix after another.
func suitsABlock(spec device.Factorisation) bool {
	const sideForEach = 96
	return spec.Method == device.Eigh && cuda.JacobiLimit < spec.N && spec.N <= eighLargest && spec.N <= sideForEach*spec.Batch
}

func eighSource(d dtype.DType) string {
	const header = "#define EPSILON Real(%g)\n#define NEGLIGIBLE (LEAST * EPSILON)\n#define LARGEST %d\n#define THREADS %d\n"
	return matrixPrelude(d) + fmt.Sprintf(header, d.Epsilon(), eighLargest, eighThreads) + eighText
}

// eighInBlocks is a routine like cuSOLVER's, with no work area.
func (p *pass) eighInBlocks(q *cuda.Problem) error {
	if q.Measuring {
		return nil
	}
	return p.backend.context.Launch(cuda.Call{Function: p.eighKernel, Blocks: p.count, Threads: eighThreads, Args: pointersTo([]uintptr{q.A, q.Values, q.Info, q.N})})
}
