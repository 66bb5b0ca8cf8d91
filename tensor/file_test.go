package tensor_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gokernel/tensor"
)

func TestSavezKeepsNamesTypesAndValues(t *testing.T) {
	path := filepath.Join(t.TempDir(), "state.npz")
	state := map[string]*tensor.Tensor{
		"layers/0.weight": tensor.Randn(700, 500).Add(1), // pending, and longer than one read
		"steps":           tensor.Int64.Full(7),
		"émpty":           tensor.Uint8.Zeros(0, 3),
		"host":            tensor.Float64.Rand(4).CPU(),
	}
	if err := tensor.Savez(path, state); err != nil {
		t.Fatal(err)
	}
	for name, want := range state {
		got, err := tensor.Load(path, name)
		if err != nil {
			t.Fatal(err)
		}
		if got.DType() != want.DType() || !slices.Equal(got.Shape(), want.Shape()) || !slices.Equal(got.Float64s(), want.Float64s()) {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
	if _, err := tensor.Load(path); err == nil || !strings.Contains(err.Error(), `"layers/0.weight" (Float32[700 500]), "steps" (Int64[])`) {
		t.Errorf("without a name: %v", err)
	}
}
