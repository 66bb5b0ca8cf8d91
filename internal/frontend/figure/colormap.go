package figure

import (
	"image/color"
	"math"
)

// A Colormap is evenly spaced colours, as 0xRRGGBB, with straight lines between them.
type Colormap []uint32

// Colormaps holds the colour maps by name.
//
// Viridis, magma and inferno are samples of those that Nathaniel Smith, Stéfan van der Walt and Eric Firing
// designed for matplotlib (CC0). Between samples they stay within 7 levels in 255 of the originals.
// Coolwarm samples Kenneth Moreland's diverging map. Phase is a circle of hues in Oklab,
// tilted in lightness so that fine fringes show.
var Colormaps = map[string]Colormap{
	"gray": {0x000000, 0xffffff},
	"viridis": {
		0x440154, 0x481a6c, 0x472f7d, 0x414487, 0x39568c, 0x31688e, 0x2a788e, 0x23888e,
		0x1f988b, 0x22a884, 0x35b779, 0x54c568, 0x7ad151, 0xa5db36, 0xd2e21b, 0xfde725,
	},
	"magma": {
		0x000004, 0x0b0924, 0x20114b, 0x3b0f70, 0x57157e, 0x721f81, 0x8c2981, 0xa8327d,
		0xc43c75, 0xde4968, 0xf1605d, 0xfa7f5e, 0xfe9f6d, 0xfebf84, 0xfddea0, 0xfcfdbf,
	},
	"inferno": {
		0x000004, 0x0c0826, 0x240c4f, 0x420a68, 0x5d126e, 0x781c6d, 0x932667, 0xae305c,
		0xc73e4c, 0xdd513a, 0xed6925, 0xf8850f, 0xfca50a, 0xfac62d, 0xf2e661, 0xfcffa4,
	},
	"coolwarm": {0x3b4cc0, 0x6282ea, 0x8db0fe, 0xb8d0f9, 0xdddddd, 0xf5c4ad, 0xf49a7b, 0xde604d, 0xb40426},
	"phase": {
		0xebdd8a, 0xb8dd94, 0x6fc499, 0x0e9a94, 0x006c88, 0x064679, 0x32316f,
		0x55316d, 0x854572, 0xbc6a78, 0xe9987c, 0xfbc381, 0xebdd8a,
	},
}

// levels returns the colour of each level.
func (m Colormap) levels() color.Palette {
	colours := make(color.Palette, 256)
	for level := range colours {
		position := float64(level*(len(m)-1)) / 255
		i := min(int(position), len(m)-2)
		channel := func(shift int) uint8 {
			a, b := float64(uint8(m[i]>>shift)), float64(uint8(m[i+1]>>shift))
			return uint8(math.Round(a + (b-a)*(position-float64(i))))
		}
		colours[level] = color.NRGBA{R: channel(16), G: channel(8), B: channel(0), A: 255}
	}
	return colours
}
