package tensor_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"gokernel/internal/compute/engine"
	"gokernel/tensor"
)

var typesOfEachSize = []tensor.DType{tensor.Uint8, tensor.Int16, tensor.Float32, tensor.Float64, tensor.Complex128}

// counting is in memory, and has 1, 2… 100 over and over.
func counting(d tensor.DType, shape ...int) T {
	return tensor.Arange(size(shape)).Mod(100).Add(1).Reshape(shape...).To(d).CPU().GPU()
}

// drawWindow gives a window of a shape, and whether a position is in it.
func drawWindow(r *rand.Rand, shape []int) (window []tensor.Index, has func(at []int) bool) {
	var spans [][2]int
	for _, length := range shape {
		start := r.IntN(length)
		stop := start + 1 + r.IntN(length-start)
		index := tensor.Span(start, stop)
		switch r.IntN(4) {
		case 0:
			index, start, stop = tensor.All, 0, length
		case 1:
			index, stop = tensor.At(start), start+1
		}
		window, spans = append(window, index), append(spans, [2]int{start, stop})
	}
	return window, func(at []int) bool {
		for axis, span := range spans {
			if at[axis] < span[0] || at[axis] >= span[1] {
				return false
			}
		}
		return true
	}
}

func TestWindowsOfLargeTensorsAreReplaced(t *testing.T) {
	defer engine.Current().PoisonFreedMemory()()
	r := rand.New(rand.NewPCG(1, 0))
	shapes := [][]int{{1 << 14}, {128, 128}, {131, 129}, {12, 40, 36}, {9, 1, 11, 13, 15}}
	for trial := range 100 {
		shape, d := shapes[trial%len(shapes)], typesOfEachSize[r.IntN(len(typesOfEachSize))]
		assertReleasesEverything(t, func() {
			original := counting(d, shape...)
			before := read(original)
			want := before
			got := tensor.Scope(func() T {
				x := original
				if trial%2 == 0 { // then it can be written over
					x = counting(d, shape...)
				}
				for range 1 + r.IntN(3) {
					window, has := drawWindow(r, shape)
					x = x.WithSlice(x.Slice(window...).Add(1), window...)
					old := want
					want = build(shape, func(at []int) complex128 {
						if has(at) {
							return old.at(at) + 1
						}
						return old.at(at)
					})
				}
				return x
			})
			assertClose(t, got, want, 0)
			assertClose(t, original, before, 0)
		})
	}
}

func TestGradientsPassThroughTheWindowsOfALargeTensor(t *testing.T) {
	window := []tensor.Index{tensor.Span(3, 5), tensor.Span(7, 9)}
	x, patch := counting(tensor.Float32, 128, 128), counting(tensor.Float32, 2, 2)
	for _, group := range []func(func() T) T{func(f func() T) T { return f() }, tensor.Checkpoint} {
		_, g := tensor.ValueAndGrad(func(p ...T) T {
			return group(func() T { return p[0].WithSlice(p[1], window...).FFT2(tensor.NormOrtho).Abs().Square() }).Sum().Div(2)
		}, x.To(tensor.Float64).CPU().GPU(), patch.To(tensor.Float64))
		assertClose(t, g[0], read(x.WithSlice(0, window...)), 1e-9)
		assertClose(t, g[1], read(patch), 1e-9)
	}
}

func TestTheGradientsOfOverlappingWindowsAddUp(t *testing.T) {
	defer engine.Current().PoisonFreedMemory()()
	r, shape := rand.New(rand.NewPCG(2, 0)), []int{12, 40, 36}
	x := counting(tensor.Float64, shape...)
	var tests []func([]int) bool
	_, g := tensor.ValueAndGrad(func(p ...T) T {
		loss := tensor.Float64.Zeros()
		for range 30 {
			window, has := drawWindow(r, shape)
			loss, tests = loss.Add(p[0].Slice(window...).Square().Sum()), append(tests, has)
		}
		return loss.Div(2)
	}, x)
	elements := read(x)
	assertClose(t, g[0], build(shape, func(at []int) (sum complex128) {
		for _, has := range tests {
			if has(at) {
				sum += elements.at(at)
			}
		}
		return sum
	}), 0)
}

func TestManyPartsComeBackOutOfTheirJoin(t *testing.T) {
	defer engine.Current().PoisonFreedMemory()()
	for _, d := range typesOfEachSize {
		for axis := range 3 {
			var parts []T
			for i, length := range []int{1, 4, 0, 3, 16, 2, 1, 1, 5} {
				shape := []int{2, 3, 4}
				shape[axis] = length
				parts = append(parts, counting(d, shape...).Add(i))
			}
			whole, start := tensor.Cat(axis, parts...).Transpose(0, axis), 0
			for _, part := range parts {
				stop := start + part.Shape()[axis]
				assertClose(t, whole.Slice(tensor.Span(start, stop)).Transpose(0, axis), read(part), 0)
				start = stop
			}
		}
	}
}

func TestEachOfManyPartsGetsItsGradient(t *testing.T) {
	_, gradients := tensor.ValueAndGrad(func(p ...T) T {
		return tensor.Stack(1, p...).Dot(tensor.Arange(40).Reshape(2, 20))
	}, slices.Repeat([]T{tensor.Ones(2)}, 20)...)
	for i, g := range gradients {
		assertValues(t, g, tensor.Float32, float64(i), float64(20+i))
	}
}

func TestAStackNeedsMemoryOnlyForItself(t *testing.T) {
	peak := peakOf(t, func() {
		tensor.Stack(0, slices.Repeat([]T{tensor.FromSlice(make([]float32, 1<<14), 128, 128)}, 64)...).Float32s()
	})
	if want := int64(65 * 4 << 14); peak != want {
		t.Errorf("peak %d, want %d", peak, want)
	}
}

func TestGatheringFromAFlattenedTensorDoesNotCopyIt(t *testing.T) {
	peak := peakOf(t, func() {
		tensor.FromSlice(make([]float32, mib), 1024, 1024).Flatten().IndexSelect(0, tensor.Arange(9)).Float32s()
	})
	if peak > 5*mib {
		t.Errorf("peak %d for a few elements of 4 MiB", peak)
	}
}
