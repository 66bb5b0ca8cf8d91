package tensor_test

import (
	"image"
	"image/color"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"gokernel/tensor"
)

func TestSlicesComeBackInTheirTypes(t *testing.T) {
	large := tensor.FromSlice([][]int{{1<<62 + 1, 0}, {-3, 4}})
	for _, c := range [][2]any{
		{large.Shape(), []int{2, 2}},
		{large.Ints(), []int{1<<62 + 1, 0, -3, 4}},
		{large.Bools(), []bool{true, false, true, true}},
		{tensor.FromSlice([]float64{0.1}).Float32s(), []float32{0.1}},
		{tensor.FromSlice([]complex64{1 + 2i}).Complex128s(), []complex128{1 + 2i}},
		{tensor.FromSlice([][][]uint8{{}, {}}).Shape(), []int{2, 0, 0}},
	} {
		if !reflect.DeepEqual(c[0], c[1]) {
			t.Errorf("got %v, want %v", c[0], c[1])
		}
	}
}

func TestImagesRoundTrip(t *testing.T) {
	for _, d := range []tensor.DType{tensor.Uint8, tensor.Uint16} {
		for _, shape := range [][]int{{3, 5}, {3, 5, 3}, {3, 5, 4}} {
			x := tensor.RandInt(0, 1<<16, shape...).To(d)
			back := tensor.FromImage(x.ToImage())
			if assertValues(t, back, d, x.Float64s()...); !slices.Equal(back.Shape(), shape) {
				t.Errorf("%v came back as %v", shape, back.Shape())
			}
		}
	}
	if got := tensor.Uint16.FromSlice([]int{1, 0x1234}, 1, 2).ToImage().At(1, 0); got != (color.Gray16{Y: 0x1234}) {
		t.Errorf("the pixel is %v", got)
	}
}

func TestAnImageIsReadWithinItsBoundsAndThroughItsPalette(t *testing.T) {
	m := image.NewPaletted(image.Rect(2, 1, 6, 3), color.Palette{color.Black, color.RGBA{R: 10, G: 20, B: 30, A: 255}})
	m.SetColorIndex(4, 2, 1)
	assertValues(t, tensor.FromImage(m.SubImage(image.Rect(3, 2, 5, 3))), tensor.Uint8, 0, 0, 0, 10, 20, 30)
}

func TestMatricesRoundTrip(t *testing.T) {
	m := mat.NewDense(2, 3, []float64{1, 2, 3, 4, 5, 6})
	assertValues(t, tensor.FromMatrix(m.T()), tensor.Float64, 1, 4, 2, 5, 3, 6)
	if back := tensor.FromMatrix(m).To(tensor.Int16).ToMatrix(); !mat.Equal(back, m) {
		t.Errorf("got %v", back)
	}
	z := mat.NewCDense(2, 1, []complex128{1i, 2})
	if back := tensor.FromCMatrix(z).Flatten().ToCMatrix(); !mat.CEqual(back, z) {
		t.Errorf("got %v", back)
	}
}
