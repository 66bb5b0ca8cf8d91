package tensor

import (
	"image"
	"image/color"

	"gokernel/internal/compute/engine"
	"gokernel/internal/dtype"
	"gokernel/internal/memory"
)

// FromImage copies an image: a grey one as H×W, and any other as H×W×3, or H×W×4 if some of it is
// transparent. The type is Uint16 for 16-bit colour models and Uint8 otherwise. Colours are not multiplied by alpha.
//
//gokernel:eager
func FromImage(m image.Image) *Tensor {
	if m == nil {
		panic(misuse("FromImage", "the image is nil"))
	}
	bounds, channels := m.Bounds(), 3
	shape := checkedShape("FromImage", []int{bounds.Dy(), bounds.Dx()})
	if err := memory.CheckHeapRoom(8 * int64(engine.Elements(shape))); err != nil {
		panic(err)
	}
	samples := make([]uint16, 0, 4*engine.Elements(shape))
	for y := bounds.Min.Y; y < bounds.Max.Y; y++ {
		for x := bounds.Min.X; x < bounds.Max.X; x++ {
			c := straight(m.At(x, y))
			if samples = append(samples, c.R, c.G, c.B, c.A); c.A != 0xffff {
				channels = 4
			}
		}
	}
	return Scope(func() *Tensor {
		pixels, kept := FromSlice(samples, shape[0], shape[1], 4), Span(0, channels)
		model := m.ColorModel()
		if model == color.GrayModel || model == color.Gray16Model {
			kept = At(0)
		}
		pixels = pixels.Slice(Ellipsis, kept)
		if model == color.Gray16Model || model == color.RGBA64Model || model == color.NRGBA64Model {
			return pixels
		}
		return pixels.FloorDiv(256).To(Uint8)
	})
}

// straight does not go through the multiplied form, which would lose the colour of what is nearly transparent.
func straight(c color.Color) color.NRGBA64 {
	if c, ok := c.(color.NRGBA); ok {
		return color.NRGBA64{R: uint16(c.R) * 0x101, G: uint16(c.G) * 0x101, B: uint16(c.B) * 0x101, A: uint16(c.A) * 0x101}
	}
	return color.NRGBA64Model.Convert(c).(color.NRGBA64)
}

// ToImage copies an H×W, H×W×3 or H×W×4 tensor of Uint8 or Uint16 into an *image.Gray, Gray16, NRGBA
// or NRGBA64. Values are not rescaled. It waits for the device.
func (t *Tensor) ToImage() image.Image {
	const name = "ToImage"
	v := t.value(name)
	shape, deep := v.Shape(), v.Type() == dtype.Uint16
	grey := len(shape) == 2
	switch {
	case !grey && (len(shape) != 3 || shape[2] < 3 || shape[2] > 4):
		panic(misuse(name, "%s is not H×W, H×W×3 or H×W×4", describe(v)))
	case !deep && v.Type() != dtype.Uint8:
		panic(misuse(name, "%s is not Uint8 or Uint16; scale it first, as with Clamp(0, 1).Mul(255).Round().To(tensor.Uint8)", describe(v)))
	}
	var pix []byte
	Scope(func() *Tensor {
		if !grey {
			t = t.PadConstant(1<<(8*v.Type().Size())-1, 0, 4-shape[2])
		}
		if deep {
			t = Stack(-1, t.FloorDiv(256), t) // the high byte comes first
		}
		pix = downloaded[byte](&t.v, dtype.Uint8)
		return nil
	})
	bounds, stride := image.Rect(0, 0, shape[1], shape[0]), len(pix)/max(shape[0], 1)
	switch {
	case grey && deep:
		return &image.Gray16{Pix: pix, Stride: stride, Rect: bounds}
	case grey:
		return &image.Gray{Pix: pix, Stride: stride, Rect: bounds}
	case deep:
		return &image.NRGBA64{Pix: pix, Stride: stride, Rect: bounds}
	}
	return &image.NRGBA{Pix: pix, Stride: stride, Rect: bounds}
}
