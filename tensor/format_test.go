package tensor_test

import (
	"fmt"
	"testing"

	"gokernel/tensor"
)

func TestVerbsFormatTheElements(t *testing.T) {
	x := tensor.FromSlice([]float32{0.1, -2.5})
	for _, c := range []struct {
		format string
		value  any
		want   string
	}{
		{"loss %.4f", tensor.Ones(3).Mean(), "loss 1.0000"},
		{"%.2f", x, "[ 0.10 -2.50]"},
		{"%g", x, "[ 0.1 -2.5]"},
		{"%+.1e", x, "[+1.0e-01 -2.5e+00]"},
		{"%07.2f", x, "[0000.10 -002.50]"},
		{"%-6.1f|", x.Max(), "0.1   |"},
		{"%.1f", tensor.Eye(2), "[[1.0 0.0]\n [0.0 1.0]]"},
		{"%.1f", tensor.Int64.Arange(1000), "[  0.0   1.0   2.0 ... 997.0 998.0 999.0]"},
		{"%.1f", tensor.Complex64.Full(1 - 2i), "(1.0-2.0i)"},
		{"%03d", tensor.Uint8.Full(7, 2), "[007 007]"},
		{"%d", tensor.Int64.Full(1<<62 + 1), "4611686018427387905"},
		{"%t", x.Less(0), "[false  true]"},
		{"%d", x.Min(), "%!d(float32=-2.5)"},
		{"%f", tensor.Zeros(0), "[]"},
		{"%f", T(nil), "<nil>"},
		{"%.1f", map[float64][]T{1: {x.Min()}}, "map[1.0:[-2.5]]"},
		{"%#v", x, x.String()},
	} {
		if got := fmt.Sprintf(c.format, c.value); got != c.want {
			t.Errorf("%s gave %q, want %q", c.format, got, c.want)
		}
	}
	for _, format := range []string{"%v", "%+v", "%s", "%q", "%50v", "%-50s", "%.4s"} {
		if got, want := fmt.Sprintf(format, x), fmt.Sprintf(format, x.String()); got != want {
			t.Errorf("%s gave %q, want %q", format, got, want)
		}
	}
}
