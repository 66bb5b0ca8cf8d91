package interp_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"gokernel/internal/compute/engine"
)

var programCount = flag.Int("loops", 25, "how many random loops the fusion property test runs")

// In an expression, E stands for another, V for a variable, and N for a small integer. Each operation's
// result passes through op, which is where an unfused run computes it. None amplifies a rounding error much.
var expressions = []string{
	"E.Add(E)", "E.Sub(E)", "E.Maximum(E)", "E.Minimum(0.N)", "E.Mul(op(E.Sin()))", "E.Mul(-0.N)", "E.Abs()",
	"E.Roll(N, 0)", "E.Roll(-N, 1)", "E.Roll(4, 1)", "E.FFTShift()", "E.Slice(tensor.All.Step(-1), tensor.All.Step(-1))",
	"op(E.PadTo(rows+N, cols+8)).CropTo(rows, cols)",
	"op(E.PadAxis(1, N, 0)).Slice(tensor.All, tensor.Span(0, cols))",
	"op(E.Permute(1, 0)).Reshape(rows, cols)",
	"E.Sub(op(E.MeanKeep(0)))", "E.Sub(op(E.MeanKeep(1)))", "E.Add(op(op(E.Sum()).Div(rows*cols + 1)))",
	"op(E.To(tensor.Float64)).To(tensor.Float32)", "op(E.Mul(1 + 1i)).Imag()",
	"E.Add(V.Slice(tensor.Span(0, 1)))",
}

var gridSizes = [][2]int{{1, 1}, {0, 8}, {3, 5}, {4, 64}, {33, 130}, {7, 1001}, {96, 1024}}

func randomExpression(r *rand.Rand, depth int) string {
	if depth == 0 || r.IntN(5) == 0 {
		return pick(r, []string{"a", "b", "c"})
	}
	var text strings.Builder
	template := pick(r, expressions)
	for i, char := range template {
		switch alone := i+1 == len(template) || template[i+1] < 'A'; {
		case char == 'E' && alone:
			text.WriteString(randomExpression(r, depth-1))
		case char == 'V' && alone:
			text.WriteString(randomExpression(r, 0))
		case char == 'N' && alone:
			fmt.Fprint(&text, 1+r.IntN(8))
		default:
			text.WriteRune(char)
		}
	}
	return "op(" + text.String() + ")"
}

// The loops overwrite their variables while other results read them shifted, which is when writing in place could go wrong.
func TestFusedLoopsMatchUnfusedOnesAndTheCPU(t *testing.T) {
	defer engine.Current().PoisonFreedMemory()()
	s := newSession(t)
	s.run(`
		type T = *tensor.Tensor
		func lazy(t T) T { return t }
		func eager(t T) T { gpumem.Allocated(); return t }
		func differences(x, y []float64) (count int) {
			for i := range x {
				if math.IsNaN(x[i]) != math.IsNaN(y[i]) || math.Abs(x[i]-y[i]) > 1e-3*(1+math.Abs(x[i])) { count++ }
			}
			return count
		}
		func differ(x, y T) bool {
			x, y = x.CPU(), y.CPU()
			if x.Size() == 0 || x.Sub(y).Abs().Div(x.Abs().Add(1)).Max().Item() < 1e-3 { return false }
			return differences(x.Float64s(), y.Float64s()) > 0 // there are NaNs
		}`)
	for seed := range uint64(*programCount) {
		r := rand.New(rand.NewPCG(seed, 0))
		size := gridSizes[r.IntN(len(gridSizes))]
		var body strings.Builder
		for range 1 + r.IntN(3) {
			fmt.Fprintf(&body, "%s = %s, %s\n", pick(r, []string{"a, b", "b, c", "c, a"}), randomExpression(r, 3), randomExpression(r, 2))
		}
		third := "tensor.Randn(rows, cols)"
		if size[0] < 10 && r.IntN(2) == 0 {
			third += ".Add(2).Sqrt()" // a few NaNs
		}
		s.expect(fmt.Sprintf(`
			rows, cols := %d, %d
			func solve(op func(T) T, place func(T) T) [3]T {
				tensor.Seed(%d)
				a, b, c := place(tensor.Rand(rows, cols)), place(tensor.Randn(rows, cols)), place(%s)
				for range 3 {
					%s
				}
				return [3]T{a, b, c}
			}
			fused, unfused, onHost := solve(lazy, lazy), solve(eager, lazy), solve(lazy, T.CPU)
			wrong := 0
			for i := range fused {
				if differ(fused[i], unfused[i]) || differ(fused[i], onHost[i]) { wrong++ }
			}
			wrong`, size[0], size[1], seed, third, &body), "0")
	}
}

func TestALoopWritesOverItsDeadInputs(t *testing.T) {
	s := newSession(t)
	s.run("x, y := tensor.Rand(64, 64), tensor.Rand(64, 64); gpumem.ResetPeak()")
	s.expect("for range 5 { x, y = x.Add(y), x.Sub(y) }; gpumem.Peak()", fmt.Sprint(2*unit))
	s.expect("for range 5 { x = x.Add(x.Roll(1, 0)) }; gpumem.Peak()", fmt.Sprint(3*unit))
	s.expect("best := x; before := best.Sum().Item(); for range 5 { x = x.Add(1) }; best.Sum().Item() == before", "true")
}
