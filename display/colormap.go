package display

import (
	"image/color"
	"math"
)

// A colormap is evenly spaced colours, as 0xRRGGBB, with straight lines between them.
type colormap []uint32

const defaultColormap = "gray"

// The perceptual maps are samples of those that Nathaniel Smith, Stéfan van der Walt and Eric Firing
// designed for matplotlib (CC0). Between samples they stay within 7 levels in 255 of the originals.
var colormaps = map[string]colormap{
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
}

// levels returns the colour of each level.
func (m colormap) levels() (colours [256]color.NRGBA) {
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
