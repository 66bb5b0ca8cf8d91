package typo

import "testing"

func TestOnlyACloseNameIsOffered(t *testing.T) {
	names := []string{"x", "psf", "Sum", "Sqrt", "ZerosLike", "Zeros", "Histogram", "residual", "ScatterAdd", "ScatterMax", "größe"}
	for typed, want := range map[string]string{
		"X": "x", "y": "", "pdf": "", "summ": "Sum", "sqtr": "Sqrt", "zeros_like": "ZerosLike", "zero": "Zeros", "hist": "Histogram",
		"his": "", "history": "", "residaul": "residual", "resdiaul": "residual", "result": "", "scatter": "", "grösse": "", "gröse": "größe", "": "",
	} {
		if got := Nearest(typed, names); got != want {
			t.Errorf("%q leads to %q, want %q", typed, got, want)
		}
	}
}
