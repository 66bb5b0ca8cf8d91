package hdf5

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"gokernel/internal/files/filetest"
	"gokernel/internal/files/format"
	"gokernel/internal/files/hdf5/worker"
	"gokernel/internal/files/raw"
)

// gather gives a part of an array whose elements are their own offsets.
func gather(part []format.Span, strides []int) []byte {
	elements := make([]byte, 0, 4*elementsIn(part))
	filetest.EachOffset(part, strides, func(offset int) {
		elements = append(elements, byte(offset), byte(offset>>8), byte(offset>>16), byte(offset>>24))
	})
	return elements
}

func TestBlocksMakeUpThePartAndShareNoChunk(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	shapes := [][]int{{}, {700000}, {900, 1000}, {50, 120, 130}, {3, 1, 40, 5000}}
	element := raw.Element{Kind: 'i', Size: 4}
	for trial := range 90 {
		shape := shapes[trial%len(shapes)]
		part, strides := filetest.RandomPart(random, shape), raw.Dense{Shape: shape}.Strided().Strides
		c := cutter{size: element.Size, limit: blockBytes >> random.IntN(4), transposed: random.IntN(2) == 0}
		if random.IntN(4) > 0 {
			c.filtered = random.IntN(2) == 0
			for _, n := range shape {
				c.chunk = append(c.chunk, max(n>>random.IntN(8), 1))
			}
		}
		for axis := 0; trial%3 == 0 && axis < len(shape); axis++ { // or few would be large
			part[axis] = format.Span{Count: shape[axis], Step: 1}
		}
		what := fmt.Sprintf("%v of %v with %+v", part, shape, c)

		a := Array{Convert: raw.Conversions[element], Transposed: c.transposed}
		got, chunks := raw.Aligned(4*elementsIn(part)), 0
		place := newPlacer(a, part, got)
		for block := range c.blocks(part) {
			if elementsIn(block)*c.size > c.largest(part) {
				t.Fatalf("%s: the block %v is too large", what, block)
			}
			chunks += worker.ChunksIn(block, c.chunk)
			filetest.Must(t, place.block(block, gather(block, strides)))
		}
		if c.filtered && chunks != worker.ChunksIn(part, c.chunk) {
			t.Errorf("%s: the blocks decode %d chunks, and not %d", what, chunks, worker.ChunksIn(part, c.chunk))
		}
		if c.transposed {
			slices.Reverse(part)
			slices.Reverse(strides)
		}
		if !bytes.Equal(got, gather(part, strides)) {
			t.Errorf("%s is wrong", what)
		}
	}
}
