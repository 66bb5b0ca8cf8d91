package gpu

import (
	"math/bits"

	"gokernel/internal/device/fused"
)

const (
	blockThreads = 256
	warpThreads  = 32
	// blocksPerMultiprocessor fills the device a few times over. Beyond that, a reduction's threads loop.
	blocksPerMultiprocessor = 24
	// columnsPerThread is the least work for which a reduction takes another thread.
	columnsPerThread = 8
	// sectorBytes is the least that is read from memory at once.
	sectorBytes = 32
)

// A grid spreads a kernel over threads. Its rows and columns are the kernel's, those of a matrix that is cut into tiles,
// or the number of lines that are transformed and their stride.
type grid struct {
	blocks, threads, lanes int
	rows, columns          int
	// In a reduction, each row is cut into chunks, and a group of threads in one block works on each chunk.
	// Finishers then combine a row's chunks. Where there are tiles, chunks is their number across the matrix.
	chunks, group, finishers int

	// along is the axis of a thread's lanes, or zero if they are a vector.
	along axis

	tiled       bool
	interleaved bool  // neighbouring threads take neighbouring rows or lines, so that they read neighbouring memory
	radices     []int // of a transform
}

func newGrid(kernel *fused.Kernel, multiprocessors int) grid {
	g := grid{threads: blockThreads, rows: kernel.Rows, columns: kernel.Columns, chunks: 1, group: 1, finishers: 1}
	switch {
	case kernel.Lines.Length > 0:
		g.overLines(kernel.Lines, multiprocessors)
	case kernel.Writes(fused.Reduced):
		g.chooseLanes(kernel)
		g.interleaved = kernel.Interleaved && g.rows > 1
		g.overChunks(multiprocessors * blocksPerMultiprocessor)
	default:
		g.chooseLanes(kernel)
		g.overPositions(kernel)
	}
	return g
}

func (g *grid) chooseLanes(kernel *fused.Kernel) {
	g.lanes = laneCount(kernel, g.columns)
	if along, shares := sharingAxis(kernel, g.lanes); shares {
		g.along, g.lanes = along, along.count
	}
}

func (g *grid) overPositions(kernel *fused.Kernel) {
	const tileRows, tileVectors, fewestRows = 32, 8, 16
	width := kernel.TransposedWidth(sectorBytes, warpThreads)
	if merges(kernel) && kernel.Width >= warpThreads { // terms that are near along either axis mostly land near each other
		width = kernel.Width
	}
	g.tiled = g.along.count == 0 && width > 0 && g.columns/width >= fewestRows
	if !g.tiled {
		g.blocks = divideUp(g.columns, blockThreads*g.lanes)
		return
	}
	g.rows, g.columns, g.lanes = g.columns/width, width, laneCount(kernel, width)
	g.chunks = divideUp(width, tileVectors*g.lanes)
	g.blocks = divideUp(g.rows, tileRows) * g.chunks
}

// merges reports whether a kernel's threads add up their terms for one place before they scatter them.
// That repays only a kernel that waits for memory, and not for its own arithmetic.
func merges(kernel *fused.Kernel) bool {
	const light = 32
	return kernel.Writes(fused.Scattered) && kernel.Flops() <= light
}

func (g *grid) overChunks(mostBlocks int) {
	threadsPerRow := divideUp(g.columns, columnsPerThread)
	if g.interleaved {
		const manyRows, fewerThreads = 1 << 14, 4 // such rows keep the device busy, and combining threads would cost more than it gains
		if g.rows >= manyRows {
			threadsPerRow = divideUp(threadsPerRow, fewerThreads)
		}
		g.group = min(groupOf(threadsPerRow), blockThreads/min(groupOf(g.rows), warpThreads))
		across := divideUp(g.rows*g.group, blockThreads)
		g.chunks = min(divideUp(threadsPerRow, g.group), divideUp(mostBlocks/2, across))
		g.blocks = across * g.chunks
	} else {
		g.group = groupOf(threadsPerRow)
		g.chunks = min(divideUp(threadsPerRow, g.group), divideUp(mostBlocks, g.rows))
		g.blocks = divideUp(g.rows*g.chunks*g.group, blockThreads)
	}
	g.finishers = groupOf(divideUp(g.chunks, 4))
}

// groupOf is the least power of two that has that many threads, up to a block.
func groupOf(threads int) int { return min(1<<bits.Len(uint(threads-1)), blockThreads) }

// overLines gives a block as many lines as make its reads wide, while there are blocks for the whole device.
func (g *grid) overLines(lines fused.Lines, multiprocessors int) {
	const mostThreads, mostElements, complexBytes = 512, 8192, 8
	const busy = 1 << 12 // elements for each multiprocessor
	g.radices, g.interleaved = lines.Radices(g.columns < busy*multiprocessors), lines.Stride > 1
	g.lanes, g.rows, g.columns = g.radices[0], g.columns/lines.Length, lines.Stride
	lineThreads := lines.Length / g.lanes
	fewest, usual := max(warpThreads/lineThreads, 1), max(blockThreads/2/lineThreads, 1)
	if g.interleaved {
		fewest = min(max(fewest, sectorBytes/complexBytes), mostThreads/lineThreads, mostElements/lines.Length)
		usual = max(fewest, 1<<(bits.Len(uint(max(blockThreads/lineThreads, 1)))-1))
	}
	perBlock := usual
	for perBlock/2 >= fewest && g.rows/perBlock < 2*multiprocessors {
		perBlock /= 2
	}
	g.threads, g.blocks = perBlock*lineThreads, divideUp(g.rows, perBlock)
}

// finishes reports whether a second kernel combines the chunks of a reduction.
func (g *grid) finishes() bool { return !g.tiled && g.chunks > 1 && g.rows > 1 }

func divideUp(n, d int) int { return (n + d - 1) / d }
