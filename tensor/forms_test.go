package tensor_test

import (
	"reflect"
	"slices"
	"testing"

	"gokernel/internal/stored"
	"gokernel/tensor"
	"gokernel/tests/storedtest"
)

func TestEveryTypeButTensorAndFileHasAForm(t *testing.T) {
	if names := storedtest.Formless(storedtest.Declarations(t, "gokernel/tensor")); !slices.Equal(names, []string{"File", "Tensor"}) {
		t.Errorf("%v have no form", names)
	}
}

func TestIndicesAndOptionsComeBack(t *testing.T) {
	for _, value := range []any{
		tensor.Index{}, tensor.Index{}.Step(2), tensor.All, tensor.All.Step(-1), tensor.Ellipsis, tensor.At(0), tensor.At(-2),
		tensor.Span(0, 0), tensor.Span(7, 1).Step(-3), tensor.From(2), tensor.From(0).Step(2),
		tensor.FFTAxes(0, -1), tensor.FFTAxes(), tensor.FFTSize(4, 8), tensor.NormOrtho,
	} {
		if got := storedtest.Copy(t, value); !reflect.DeepEqual(got, value) {
			t.Errorf("%#v came back as %#v", value, got)
		}
	}
}

func TestTheRandomStateIsASetting(t *testing.T) {
	draw := func() (numbers []float64) {
		tensor.Scope(func() T {
			numbers = tensor.Rand(3).Float64s()
			return nil
		})
		return numbers
	}
	setting := stored.Settings()["gokernel/tensor.RNGState"]
	tensor.Seed(5)
	draw()
	saved, want := setting.Get(), draw()
	apply, err := setting.Parse(saved)
	if err != nil || slices.Equal(draw(), want) {
		t.Fatalf("parsing gave %v, or changed the state", err)
	}
	if apply(); !slices.Equal(draw(), want) {
		t.Error("other numbers follow the restored state")
	}
	for _, text := range []string{"", saved[2:], saved + "00", "zz" + saved[2:]} {
		if _, err := setting.Parse(text); err == nil {
			t.Errorf("%q was parsed", text)
		}
	}
}
