package cpu

import (
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"unsafe"

	"gokernel/internal/device/fused"
	"gokernel/internal/device/op"
	"gokernel/internal/dtype"
)

func TestRunsAgreeWithTheOperations(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	followed := 0
	for range 3000 {
		length := 1 + random.Int64N(1<<random.IntN(8))
		domains := map[*op.Op][2]int64{
			op.Quotient: {0, 500 * length}, op.Remainder: {0, 500 * length}, op.Wrap: {0, 2*length - 1},
			op.Nearest: {-3 * length, 4 * length}, op.Reflect: {1 - length, 2*length - 2},
		}
		o := []*op.Op{op.Quotient, op.Remainder, op.Wrap, op.Nearest, op.Reflect}[random.IntN(5)]
		low, high := domains[o][0], domains[o][1]
		var in, out index
		var want []int64
		for range 1 + random.IntN(4) {
			first, step, start := low+random.Int64N(high-low+1), []int64{0, 1, -1, 2, -3, length, -2 * length}[random.IntN(7)], len(want)
			for a, most := first, 1+random.IntN(200); low <= a && a <= high && len(want) < start+most; a += step {
				want = append(want, a)
			}
			in.runs = extended(in.runs, run{span{start, len(want) - start}, first, step})
		}
		n := len(want)
		if out.runs = ontoAxis(nil, o, in.runs, length, n); len(out.runs) == 0 {
			continue
		}
		followed++
		got := make([]int64, n)
		out.write(unsafe.Pointer(&got[0]))
		o.CPU[dtype.Int64](n, unsafe.Pointer(&want[0]), unsafe.Pointer(&want[0]), unsafe.Pointer(&slices.Repeat([]int64{length}, n)[0]), nil)
		if !slices.Equal(got, want) {
			t.Fatalf("%s of %v and %d gives %v", o.Name, in.runs, length, out.runs)
		}
	}
	if followed < 1000 {
		t.Errorf("only %d were followed as runs", followed)
	}
}

// squaresAndSums writes the squares of its input, and their sum for each row.
func squaresAndSums(rows, columns int) *fused.Kernel {
	none := [3]fused.Register{fused.None, fused.None, fused.None}
	return &fused.Kernel{
		Rows: rows, Columns: columns, Inputs: 1, Params: []fused.Scalar{{}},
		Code: []fused.Instruction{
			{Kind: fused.Position, Type: dtype.Int64, Index: true, Args: none},
			{Kind: fused.Param, Type: dtype.Float64, Args: none},
			{Kind: fused.Load, Type: dtype.Float64, Args: [3]fused.Register{0, fused.None, fused.None}},
			{Kind: fused.Apply, Type: dtype.Float64, Op: op.Mul, Args: [3]fused.Register{2, 2, fused.None}},
		},
		Outputs: []fused.Output{{Value: 3, Type: dtype.Float64}, {Value: 3, Type: dtype.Float64, Write: fused.Reduced, Reduce: op.Add, Initial: 1}},
	}
}

func TestASumHasTheSameBitsAcrossAndDownward(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	draw := rand.New(rand.NewPCG(7, 8)).NormFloat64
	for _, size := range [][2]int{{3000, 1}, {2100, 3}, {300, 37}, {20, 1024}, {17, 2500}, {16, chunkLength + 1030}} {
		rows, columns := size[0], size[1]
		x := mapped[float64, float64](t, rows*columns, draw)
		var sums [2][]float64
		for i := range sums {
			runtime.GOMAXPROCS(1 + 2*i)
			p, squares := newProgram(squaresAndSums(rows, columns)), mapped[float64, float64](t, len(x), draw)
			p.downward, sums[i] = i == 1, mapped[float64, float64](t, rows, draw)
			l := launchOn(x, squares, sums[i])
			l.Params = p.Params
			if err := p.run(t.Context(), l); err != nil || !slices.EqualFunc(x, squares, func(x, y float64) bool { return x*x == y }) {
				t.Fatalf("the squares of %v are wrong, or it fails with %v", size, err)
			}
		}
		for row, got := range sums[0] {
			want := 0.0
			for _, x := range x[row*columns:][:columns] {
				want += x * x
			}
			if math.Abs(got-want) > 1e-13*want || got != sums[1][row] {
				t.Fatalf("row %d of %v has the sums %v and %v, and should have %v", row, size, got, sums[1][row], want)
			}
		}
	}
}
