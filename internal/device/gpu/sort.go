package gpu

import (
	"context"
	_ "embed" // for the kernels
	"fmt"
	"math"
	"math/bits"

	"gokernel/internal/device"
	"gokernel/internal/device/cuda"
	"gokernel/internal/memory/alloc"
)

var (
	//go:embed sort.cuh
	sortHeader string
	//go:embed sort_short.cu
	sortShortText string
	//go:embed sort_count.cu
	sortCountText string
	//go:embed sort_move.cu
	sortMoveText string
)

const (
	sortThreads    = 256
	sortItems      = 16 // of each thread
	sortTile       = sortThreads * sortItems
	histogramBytes = 256 * 4
)

var bitsTypes = map[int]string{1: "unsigned char", 2: "unsigned short", 4: "unsigned", 8: "unsigned long long"}

// sortSource completes the source of a sort's kernels. No size is in it.
func sortSource(spec device.Sort, text string) string {
	const format = "typedef %s Bits;\nconstexpr Bits SIGN = %#x, INVERT = %#x, INFINITE = %#x;\nconstexpr bool POSITIONS = %t;\nconstexpr int THREADS = %d, ITEMS = %d;\n%s\n%s"
	o := spec.Order()
	return fmt.Sprintf(format, bitsTypes[spec.Type.Size()], o.Sign, o.Invert, o.Infinity, spec.Positions, sortThreads, sortItems, sortHeader, text)
}

// sortGroups cuts a long row into tiles, and those into about as many groups as each has tiles.
func sortGroups(spec device.Sort) (tiles, span, groups int) {
	tiles = divideUp(spec.Length, sortTile)
	span = int(math.Ceil(math.Sqrt(float64(tiles))))
	return tiles, span, divideUp(tiles, span)
}

// SortWork is the size of a sort's work area. For long rows it has the spare arrays, and a histogram for each tile, group and row.
func SortWork(spec device.Sort) int64 {
	if spec.Length <= sortTile {
		return 0
	}
	tiles, _, groups := sortGroups(spec)
	return int64(spec.Rows*(tiles+groups+1))*histogramBytes + spec.SpareBytes()
}

// A sortLaunch queues one kernel of a sort.
type sortLaunch func(f cuda.Function, blocks int, args ...uintptr)

// Sort prepares one kernel for rows that fit a tile, and otherwise a radix sort. No block waits for another.
func (b *Backend) Sort(spec device.Sort) (device.Step, error) {
	if spec.Length <= sortTile {
		code, err := b.compile(sortSource(spec, sortShortText), false)
		if err != nil {
			return device.Step{}, err
		}
		return device.Step{Source: code.source, Run: func(_ context.Context, l *device.Launch) error {
			return b.enqueueSort(code, spec.Cost(), func(launch sortLaunch) { sortShort(spec, l, launch, code) })
		}}, nil
	}
	count, err := b.compile(sortSource(spec, sortCountText), true)
	if err != nil {
		return device.Step{}, err
	}
	move, err := b.compile(sortSource(spec, sortMoveText), false)
	if err != nil {
		return device.Step{}, err
	}
	return device.Step{WorkBytes: SortWork(spec), Source: move.source, Run: func(_ context.Context, l *device.Launch) error {
		return b.enqueueSort(move, spec.Cost(), func(launch sortLaunch) { sortLong(spec, l, launch, count, move) })
	}}, nil
}

// enqueueSort launches nothing after a failure, since each kernel trusts what those before it wrote.
func (b *Backend) enqueueSort(code *compiled, cost device.Cost, kernels func(sortLaunch)) error {
	return b.enqueue(&code.warm, cost, func() (err error) {
		kernels(func(f cuda.Function, blocks int, args ...uintptr) {
			if err == nil {
				err = b.context.Launch(cuda.Call{Function: f, Blocks: blocks, Threads: sortThreads, Args: pointersTo(args)})
			}
		})
		return err
	})
}

func sortShort(spec device.Sort, l *device.Launch, launch sortLaunch, code *compiled) {
	logWidth := bits.Len(uint(spec.Length - 1))
	launch(code.main, divideUp(spec.Rows, sortTile>>logWidth), uintptr(spec.Rows), uintptr(spec.Length), uintptr(logWidth), uintptr(spec.Length-spec.Dropped), l.Buffers[0], l.Buffers[1])
}

func sortLong(spec device.Sort, l *device.Launch, launch sortLaunch, count, move *compiled) {
	tiles, span, groups := sortGroups(spec)
	after := func(histograms alloc.Address, inEachRow int) alloc.Address {
		return histograms + alloc.Address(spec.Rows*inEachRow*histogramBytes)
	}
	ofTiles := l.Work
	ofGroups := after(ofTiles, tiles)
	ofRows := after(ofGroups, groups)
	spare := after(ofRows, 1)
	for pass := range spec.Passes() {
		from, to := spec.Stage(pass, l.Buffers[0], l.Buffers[1], spare), spec.Stage(pass+1, l.Buffers[0], l.Buffers[1], spare)
		launch(count.main, spec.Rows*tiles, uintptr(spec.Length), uintptr(tiles), uintptr(pass), from.Elements, ofTiles)
		launch(count.finish, spec.Rows*groups, uintptr(tiles), uintptr(span), uintptr(groups), ofTiles, ofGroups)
		launch(count.finish, spec.Rows, uintptr(groups), uintptr(groups), 1, ofGroups, ofRows)
		launch(move.main, spec.Rows*tiles, uintptr(spec.Length), uintptr(tiles), uintptr(span), uintptr(groups), uintptr(pass), uintptr(spec.Length-spec.Dropped),
			ofTiles, ofGroups, ofRows, from.Elements, from.Positions, to.Elements, to.Positions)
	}
}
