package tensor_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gokernel/tensor"
)

// A pair is a tensor and what it should hold.
type pair struct {
	*tensor.Tensor
	want array
}

type growth func(r *rand.Rand, a pair, others []pair) pair

var growths = []growth{growBinary, growBinary, growBinary, growScalar, growRoll, growSlice, growPad, growPermute, growReshape, growReduce, growFFT}

// Random graphs exercise what the planner decides: what is inlined, stored, shared and joined into one kernel.
func TestRandomGraphsMatchTheReference(t *testing.T) {
	for seed := range uint64(60) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 0))
			assertReleasesEverything(t, func() {
				first := wave(false, 1+r.IntN(4), 1+r.IntN(9), 1+r.IntN(40))
				graph := []pair{{first.tensor(tensor.Float64), first}}
				for range 5 + r.IntN(25) {
					recent := graph[max(len(graph)-1-r.IntN(3), 0)]
					graph = append(graph, growths[r.IntN(len(growths))](r, recent, graph))
				}
				for _, p := range []pair{graph[len(graph)-1], graph[r.IntN(len(graph))], graph[r.IntN(len(graph))]} {
					assertClose(t, p.Tensor, p.want, 1e-9)
				}
			})
		})
	}
}

func growBinary(r *rand.Rand, a pair, others []pair) pair {
	fitting := slices.DeleteFunc(slices.Clone(others), func(b pair) bool {
		for axis, length := range b.want.shape {
			if length != 1 && length != a.want.shape[axis] {
				return true
			}
		}
		return false
	})
	b := fitting[r.IntN(len(fitting))]
	with := func(f func(x, y float64) float64) array {
		return build(a.want.shape, func(at []int) complex128 { return complex(f(real(a.want.at(at)), real(b.want.at(at))), 0) })
	}
	switch r.IntN(3) {
	case 0:
		return pair{b.Sub(a.Tensor), with(func(x, y float64) float64 { return y - x })}
	case 1:
		return pair{a.Mul(b.Sin()), with(func(x, y float64) float64 { return x * math.Sin(y) })}
	}
	return pair{a.Maximum(b.Tensor), with(math.Max)}
}

func growScalar(r *rand.Rand, a pair, _ []pair) pair {
	factor := r.NormFloat64()
	return pair{a.Mul(factor), a.want.times(factor)}
}

func growRoll(r *rand.Rand, a pair, _ []pair) pair {
	axis, shift := r.IntN(3), r.IntN(100)-50
	n := a.want.shape[axis]
	return pair{a.Roll(shift, axis), a.want.along(axis, n, func(i int) int { return ((i-shift)%n + n) % n })}
}

func growSlice(r *rand.Rand, a pair, _ []pair) pair {
	axis, step := r.IntN(3), 1+r.IntN(2)
	n := a.want.shape[axis]
	indices := []tensor.Index{tensor.All, tensor.All, tensor.All}
	if r.IntN(2) == 0 {
		indices[axis] = tensor.All.Step(-step)
		return pair{a.Slice(indices...), a.want.along(axis, (n+step-1)/step, func(i int) int { return n - 1 - i*step })}
	}
	start := r.IntN(n)
	indices[axis] = tensor.Span(start-n, n+5).Step(step)
	return pair{a.Slice(indices...), a.want.along(axis, (n-start+step-1)/step, func(i int) int { return start + i*step })}
}

func growPad(r *rand.Rand, a pair, _ []pair) pair {
	axis, mode := r.IntN(3), tensor.PadMode(r.IntN(4))
	n := a.want.shape[axis]
	before, after := r.IntN(min(n, 4)), r.IntN(min(n, 4))
	return pair{a.PadAxis(axis, before, after, mode), a.want.along(axis, before+n+after, func(i int) int {
		switch i -= before; {
		case i >= 0 && i < n:
			return i
		case mode == tensor.PadCircular:
			return (i + n) % n
		case mode == tensor.PadReplicate:
			return min(max(i, 0), n-1)
		case mode == tensor.PadReflect:
			return min(max(i, -i), 2*(n-1)-i)
		}
		return -1
	})}
}

func growPermute(r *rand.Rand, a pair, _ []pair) pair {
	order, shape := r.Perm(3), a.want.shape
	return pair{a.Permute(order...), build([]int{shape[order[0]], shape[order[1]], shape[order[2]]}, func(at []int) complex128 {
		source := make([]int, 3)
		for i, axis := range order {
			source[axis] = at[i]
		}
		return a.want.at(source)
	})}
}

func growReshape(_ *rand.Rand, a pair, _ []pair) pair {
	shape := []int{a.want.shape[2], a.want.shape[0], a.want.shape[1]}
	return pair{a.Reshape(shape[0], -1, shape[2]), array{shape, a.want.data}}
}

func growReduce(r *rand.Rand, a pair, _ []pair) pair {
	axes := r.Perm(3)[:1+r.IntN(3)]
	mean, least := a.want, a.want
	for _, axis := range axes {
		mean = mean.fold(axis, func(x, y complex128) complex128 { return x + y }).times(1 / float64(a.want.shape[axis]))
		least = least.fold(axis, func(x, y complex128) complex128 { return complex(min(real(x), real(y)), 0) })
	}
	if r.IntN(2) == 0 {
		return pair{a.MeanKeep(axes...), mean}
	}
	return pair{a.MinKeep(axes...), least}
}

func growFFT(_ *rand.Rand, a pair, _ []pair) pair {
	return pair{a.RFFT2().IRFFT2(a.want.shape[1], a.want.shape[2]), a.want}
}

func TestAStencilRepeatedWithoutAFlushStaysLinear(t *testing.T) {
	want := wave(false, 16)
	x := want.tensor(tensor.Float64)
	for range 300 {
		x = x.Roll(1, 0).Add(x.Roll(-1, 0)).Mul(0.5)
		previous := want
		want = build(want.shape, func(at []int) complex128 {
			return (previous.at([]int{at[0] + 15}) + previous.at([]int{at[0] + 1})) / 2
		})
	}
	assertClose(t, x, want, 1e-12)
}

func TestAChainOfManyScalarsFitsInKernels(t *testing.T) {
	x := tensor.Complex128.Zeros(3)
	for i := range 1000 {
		x = x.Add(i)
	}
	assertValues(t, x.Real(), tensor.Float64, 499500, 499500, 499500)
}
