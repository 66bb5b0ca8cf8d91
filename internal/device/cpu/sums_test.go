package cpu_test

import (
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"gokernel/tensor"
)

func TestRunningTotalsOfManyTasks(t *testing.T) {
	for _, shape := range [][3]int{{1, 20000, 1}, {700, 201, 1}, {2, 35, 2051}, {3000, 5, 3}} {
		x := make([]float64, shape[0]*shape[1]*shape[2])
		want := make([]float64, len(x))
		for i := range x {
			x[i] = float64(i % 13)
			if want[i] = x[i]; i/shape[2]%shape[1] > 0 {
				want[i] += want[i-shape[2]]
			}
		}
		for _, d := range []tensor.DType{tensor.Int64, tensor.Float32, tensor.Complex128} {
			if got := d.FromSlice(x, shape[:]...).CPU().CumSum(1).Real().Float64s(); !slices.Equal(got, want) {
				t.Errorf("the running totals of %v%v are wrong", d, shape)
			}
		}
	}
}

func TestALargeScatterHasTheSameBitsOnAnyNumberOfCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	random := rand.New(rand.NewPCG(13, 14))
	index, values, want := make([]int, 600001), make([]float64, 600001), make([]float64, 1000)
	for i := range index {
		index[i], values[i] = random.IntN(len(want)), random.NormFloat64()
		want[index[i]] += values[i]
	}
	var got [2][]float64
	for i := range got {
		runtime.GOMAXPROCS(1 + 2*i)
		got[i] = tensor.Float64.Zeros(len(want)).CPU().IndexAdd(0, tensor.FromSlice(index).CPU(), tensor.Float64.FromSlice(values).CPU()).Float64s()
	}
	if !slices.Equal(got[0], got[1]) || !slices.EqualFunc(got[0], want, func(x, y float64) bool { return max(x-y, y-x) < 1e-11 }) {
		t.Errorf("the sums begin %v and %v, and should begin %v", got[0][:3], got[1][:3], want[:3])
	}
}
