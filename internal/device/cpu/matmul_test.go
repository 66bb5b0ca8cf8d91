package cpu

import (
	"context"
	"errors"
	"math/rand/v2"
	"testing"
	"unsafe"

	"gokernel/internal/device"
	"gokernel/internal/dtype"
	"gokernel/internal/memory/alloc"
)

// mapped returns small whole numbers outside Go's heap, whose products and sums are exact.
func mapped(t *testing.T, random *rand.Rand, n int) []float64 {
	t.Helper()
	address, err := Backend{}.Map(int64(8 * n))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { Backend{}.Unmap(address, int64(8*n)) })
	elements := array[float64](address, n)
	for i := range elements {
		elements[i] = float64(random.IntN(7) - 3)
	}
	return elements
}

func launchOn(arrays ...[]float64) *device.Launch {
	l := &device.Launch{}
	for _, a := range arrays {
		l.Buffers = append(l.Buffers, alloc.Address(unsafe.Pointer(&a[0])))
	}
	return l
}

func TestProductsThatAreCutIntoTiles(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for i, size := range [][3]int{{1100, 130, 1030}, {300, 1700, 290}, {1, 2100, 70000 / 32}, {4500, 1000, 1}} {
		m, k, n := size[0], size[1], size[2]
		spec := device.MatMul{Type: dtype.Float64, Batch: 2, M: m, K: k, N: n, TransposeA: i%2 == 1, TransposeB: i%3 == 0}
		a, b, c := mapped(t, random, 2*m*k), mapped(t, random, 2*k*n), mapped(t, random, 2*m*n)
		step, _ := Backend{}.MatMul(spec)
		if err := step.Run(t.Context(), launchOn(a, b, c)); err != nil {
			t.Fatal(err)
		}
		left, right := newLayout(spec.TransposeA, m, k), newLayout(spec.TransposeB, k, n)
		for range 500 {
			item, row, column, want := random.IntN(2), span{start: random.IntN(m)}, span{start: random.IntN(n)}, 0.0
			for inner := range k {
				want += a[item*m*k+left.offset(row, span{start: inner})] * b[item*k*n+right.offset(span{start: inner}, column)]
			}
			if got := c[(item*m+row.start)*n+column.start]; got != want {
				t.Fatalf("%+v has %v at %d, %d, and should have %v", spec, got, row.start, column.start, want)
			}
		}
	}
}

func TestAProductStopsBetweenTiles(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	tiles := 0
	whole := span{0, 1 << 14}
	tile{whole, whole, whole}.each(ctx, tileWork/4, func(part tile) {
		if work := part.rows.length * part.inner.length * part.columns.length; work > tileWork/4 {
			t.Errorf("a tile has %d multiplications", work)
		}
		tiles++
		if tiles == 100 {
			cancel()
		}
	})
	if tiles != 100 || !errors.Is(ctx.Err(), context.Canceled) {
		t.Errorf("it went on to %d tiles", tiles)
	}
}
