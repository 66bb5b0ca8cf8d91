package cpu

import (
	"math/bits"
	"runtime"
	"slices"

	"gokernel/internal/device/fused"
	"gokernel/internal/device/op"
	"gokernel/internal/dtype"
)

const (
	// blockLength spreads the cost of interpreting an instruction, while a kernel's registers stay in the cache.
	blockLength = 1024
	// chunkLength is about how many positions a thread takes at a time. It does not depend on the number of
	// cores, so a reduction gives the same bits on every machine.
	chunkLength = 8 * blockLength
	cacheLine   = 64
)

// A program is a kernel made ready to interpret.
type program struct {
	*fused.Kernel
	launchParams int // how many of the Params a launch brings
	apply        []op.Func
	varies       []bool
	// The instructions that have one value at all positions are evaluated once, and the others for each block.
	uniform, varying []int

	length   int   // of the longest block
	offsets  []int // where each instruction's block is in a thread's memory
	bytes    int   // of that memory
	lastRead []int // the last instruction that reads each register, or one past the end for an output

	// A task is some rows, or a chunk of each of them. Unless it reduces or is tiled, a kernel is taken as one row.
	rows, columns, rowsPerTask, chunks, tasks int
	reduces                                   bool
	// downward says that a block is one column of many rows, and not positions in their order.
	downward bool
	tiled    bool // whether a block is a tile of the rows and columns
}

func newProgram(kernel *fused.Kernel) *program {
	p := &program{Kernel: kernel.Simplified(), launchParams: len(kernel.Params), reduces: kernel.Writes(fused.Reduced)}
	p.apply, p.varies = make([]op.Func, len(p.Code)), make([]bool, len(p.Code))
	for i, in := range p.Code {
		p.varies[i] = in.Kind == fused.Position || slices.ContainsFunc(in.Args[:], func(r fused.Register) bool { return r != fused.None && p.varies[r] })
		if p.varies[i] {
			p.varying = append(p.varying, i)
		} else {
			p.uniform = append(p.uniform, i)
		}
		if in.Kind == fused.Apply {
			p.apply[i] = in.Op.CPU[p.TypeOf(in.Args[0])]
		}
	}
	p.divide()
	p.placeRegisters()
	return p
}

func (p *program) divide() {
	const shortRow, manyRows = 48, 16
	p.rows, p.columns = p.Rows, p.Columns
	if width := p.TransposedWidth(cacheLine, tileColumns); width > 0 && p.Rows*p.Columns >= chunkLength {
		p.rows, p.columns, p.tiled = p.Rows*p.Columns/width, width, true
	} else if !p.reduces {
		p.rows, p.columns = 1, p.Rows*p.Columns
	}
	p.length, p.chunks = min(blockLength, p.Rows*p.Columns), divideUp(p.columns, chunkLength)
	p.rowsPerTask = max(chunkLength/p.columns, 1)
	if p.tiled {
		p.rowsPerTask = roundUp(p.rowsPerTask, tileRows)
	}
	p.downward = p.reduces && p.rows >= manyRows && (p.Interleaved || p.columns < shortRow && p.rows > p.columns)
	if p.downward { // a block gets shorter, down to a point, so that every core has a task
		each := divideUp(p.rows, divideUp(runtime.GOMAXPROCS(0), p.chunks))
		p.rowsPerTask = max(p.rowsPerTask, min(max(roundUp(each, 16), blockLength/8), blockLength))
	}
	p.tasks = divideUp(p.rows, p.rowsPerTask) * p.chunks
}

// levels is how many blocks of partial results a reduction needs.
func (p *program) levels() int {
	switch {
	case p.downward:
		return bits.Len(uint(min(p.columns, blockLength)-1)) + 1
	case p.reduces:
		return 1
	}
	return 0
}

// placeRegisters gives a dead register's block to the next of its size, so that few are in the cache.
func (p *program) placeRegisters() {
	p.lastRead = make([]int, len(p.Code))
	for i, in := range p.Code {
		for _, r := range in.Args {
			if r != fused.None {
				p.lastRead[r] = i
			}
		}
	}
	for _, out := range p.Outputs {
		p.lastRead[out.Value] = len(p.Code)
		if out.Write == fused.Scattered {
			p.lastRead[out.Offset] = len(p.Code)
		}
	}
	free := map[int][]int{}
	p.offsets, p.bytes = make([]int, len(p.Code)), p.blockBytes(dtype.Complex128) // the first block is for scratch
	for i, in := range p.Code {
		for j, r := range in.Args {
			if r != fused.None && p.varies[r] && p.lastRead[r] == i && !slices.Contains(in.Args[:j], r) {
				size := p.TypeOf(r).Size()
				free[size] = append(free[size], p.offsets[r])
			}
		}
		d := op.Register(in.Type)
		if blocks := free[d.Size()]; p.varies[i] && len(blocks) > 0 {
			p.offsets[i], free[d.Size()] = blocks[len(blocks)-1], blocks[:len(blocks)-1]
		} else {
			p.offsets[i], p.bytes = p.bytes, p.bytes+p.blockBytes(d)
		}
	}
}

func (p *program) blockBytes(d dtype.DType) int { return roundUp(p.length*d.Size(), cacheLine) }
