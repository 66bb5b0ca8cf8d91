package fft

import (
	"context"
	"iter"

	"gokernel/internal/device/parallel"
	"gokernel/internal/device/vector"
)

const (
	// A tile has at least this many lanes, so that a column's neighbours on the same cache line
	// are used, and each twiddle factor serves many butterflies.
	usualLanes = 16
	// Short lines get more lanes, up to this many elements, to spread the fixed cost of a tile.
	minTileElements = 1 << 11
	// Long lines get fewer, down to this many elements, to stay near the second-level cache.
	maxTileElements = 1 << 16
)

// A tile is a few lines, interleaved and transformed together.
type tile[F float] struct {
	plan  *plan[F]
	lanes int     // the number of lines
	data  []cx[F] // element i of line l is at i*lanes+l
	spare []cx[F] // where the next pass writes
	cores int     // how many cores this tile has to itself
	scale F       // untangle's, which would escape as a local variable
}

// eachTile divides groups of lines of length n into tiles, none of which spans two groups,
// and calls visit with each tile, its group and its first line in that group. The calls are
// concurrent. A tile arrives with arbitrary data. Once the context ends, the other tiles are left out.
func eachTile[F float](ctx context.Context, n, groups, linesPerGroup int, visit func(t *tile[F], group, first int)) {
	if ctx.Err() != nil {
		return
	}
	mem := &arena{offHeap: n > longLine}
	defer mem.release()
	p := planFor[F](n, mem)

	lanes := max(usualLanes, minTileElements/n&-usualLanes)
	lanes = max(1, min(lanes, maxTileElements/p.workLen(), linesPerGroup))
	tilesPerGroup := (linesPerGroup + lanes - 1) / lanes
	count := groups * tilesPerGroup

	cores := coresFor(groups * linesPerGroup * p.workLen())
	tiles := make([]tile[F], min(cores, count))
	for w := range tiles {
		size := lanes * (p.workLen() + 1) // with room for the element after a line's last
		tiles[w] = tile[F]{plan: p, data: scratch[F](mem, size), spare: scratch[F](mem, size), cores: cores / len(tiles)}
	}
	parallel.Share(ctx, len(tiles), count, func(worker int, numbers iter.Seq[int]) {
		t := tiles[worker] // a copy, so that no two cores write to one cache line
		for i := range numbers {
			first := i % tilesPerGroup * lanes
			t.lanes = min(lanes, linesPerGroup-first)
			visit(&t, i/tilesPerGroup, first)
		}
	})
}

// transform replaces each line with its forward transform.
func (t *tile[F]) transform() {
	if t.plan.bluestein != nil {
		t.plan.bluestein.transform(t)
	} else {
		t.plan.stockham.transform(t)
	}
}

// row has element i of every line.
func (t *tile[F]) row(i int) []cx[F] { return t.data[i*t.lanes:][:t.lanes] }

// result locates the rows of the transform. The inverse is the forward one read backwards, from
// element n, which repeats element 0.
func (t *tile[F]) result(inverse bool) (first *cx[F], stride int) {
	if !inverse {
		return &t.data[0], t.lanes
	}
	last := t.row(t.plan.n)
	copy(last, t.row(0))
	return &last[0], -t.lanes
}

// loadRows fills the tile from the first rows of src, which have n elements.
func (t *tile[F]) loadRows(src []cx[F], n int) {
	vector.Transpose(&t.data[0], t.lanes, &src[0], n, t.lanes, n)
}

// storeRows undoes loadRows.
func (t *tile[F]) storeRows(dst []cx[F], n int) {
	vector.Transpose(&dst[0], n, &t.data[0], t.lanes, n, t.lanes)
}
