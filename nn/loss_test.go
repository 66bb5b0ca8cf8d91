package nn_test

import (
	"math"
	"testing"

	"gokernel/nn"
	"gokernel/tensor"
)

func TestMSEFitsAlthoughASquareDoesNot(t *testing.T) {
	for d, size := range map[tensor.DType]float64{tensor.Float32: 1e20, tensor.Complex64: 1e20, tensor.Float64: 1e155, tensor.Complex128: 1e155} {
		zeros := d.Zeros(1000)
		loss := nn.MSE(zeros.WithSlice(size, tensor.At(7)), zeros)
		if want := size / 1000 * size; !(math.Abs(loss.Item()/want-1) < 1e-6) || loss.DType() != zeros.Real().DType() {
			t.Errorf("%v: got %v, want %v", d, loss, want)
		}
	}
}
