package tensor_test

import (
	"math"
	"os"
	"slices"
	"testing"

	"gokernel/gpumem"
	"gokernel/internal/compute/engine"
	"gokernel/tensor"
)

func requireGPU(t *testing.T, bytes int64) {
	t.Helper()
	report, err := engine.Current().Describe()
	if err == nil && report.Device != "cpu" && gpumem.Available() >= bytes {
		return
	}
	if os.Getenv("GOKERNEL_DEVICE") == "cuda" {
		t.Fatalf("this needs a GPU with %d bytes free: %v", bytes, err)
	}
	t.Skipf("there is no GPU with %d bytes free", bytes)
}

func TestAHugeSumIsAccurateAndRepeatable(t *testing.T) {
	const n = 1 << 28
	if got, want := tensor.Full(0.1, n).Sum().Item(), float64(float32(0.1))*n; got != want {
		t.Errorf("the sum is %v, want %v", got, want)
	}
	x := tensor.Float64.FromSlice(wave(false, 1001).data).PadAxis(0, 0, 1<<22, tensor.PadCircular)
	sums := []float64{x.Sum().Item(), x.Sum().Item(), x.Sum().Item()}
	if len(slices.Compact(sums)) != 1 || math.IsNaN(sums[0]) {
		t.Errorf("the same sum gave %v", sums)
	}
}

func TestIndicesBeyondThirtyTwoBits(t *testing.T) {
	column := tensor.FromSlice([]int32{1, 2, 3}, 3, 1)
	virtual := column.Add(tensor.Int32.Zeros(3, 1<<31)).Reshape(-1).Roll(2, 0)
	assertValues(t, virtual.Slice(tensor.Span(1<<32, 1<<32+4)), tensor.Int32, 2, 2, 3, 3)
}

func TestATensorOfMoreThanTwoToTheThirtyOneElements(t *testing.T) {
	const rows, columns = 5, 1<<30 + 4
	requireGPU(t, 3*rows*columns)
	assertReleasesEverything(t, func() {
		x := tensor.FromSlice([]uint8{1, 2, 3, 4, 5}, rows, 1).Add(tensor.Uint8.Zeros(rows, columns))
		x = x.CPU().GPU() // so that it is in memory
		assertValues(t, x.Sum(), tensor.Int64, 15*columns)
		assertValues(t, x.Max(1), tensor.Uint8, 1, 2, 3, 4, 5)
		assertValues(t, x.Roll(1, 0).Slice(tensor.All, tensor.At(-1)), tensor.Uint8, 5, 1, 2, 3, 4)
	})
}
