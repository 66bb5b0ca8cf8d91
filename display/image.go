package display

import (
	"cmp"
	"slices"
	"sync"

	"gokernel/internal/compute/cast"
	"gokernel/internal/frontend/figure"
	"gokernel/internal/frontend/screen"
	"gokernel/tensor"
)

// Image shows an H×W tensor through a colour map, H×W×3 as RGB, H×W×4 as RGBA, and a complex tensor
// as its magnitude and its phase. Further leading axes of length 1 are ignored, and so is a last one. [Stack] shows a volume.
//
// Colours run from the least finite value to the greatest, or from 0 to 255 for Uint8 RGB, unless
// [Range] says otherwise. Infinities get the end colours, and NaN is magenta.
// A note below the image tells of those, and of an image that is constant.
//
// An image of more than 1024 pixels a side is averaged in blocks before it leaves the device,
// and its range is then that of the averages. A small one is enlarged by whole pixels.
func Image(t *tensor.Tensor, options ...Option) {
	show(oneImage("Image", t, settings{}.with(options...)))
}

// Images shows tensors side by side, each as [Image] would. An item is a tensor, a slice of tensors or an
// option. An option applies to the item before it. Those that come first apply to all, and a title
// there heads the whole figure:
//
//	display.Images(display.Range(0, 1), noisy, display.Title("Noisy"), clean, display.Title("Denoised"))
func Images(items ...any) { show(severalImages("Images", settings{}, items)) }

// mostImages keeps a notebook from growing by hundreds of megabytes at one call.
const mostImages = 64

type gallery struct {
	title       string
	images      []picture
	mostColumns int // 0 for the usual number
}

// A picture is one tensor to show.
type picture struct {
	source
	settings
	height, width, channels int
}

func oneImage(caller string, t *tensor.Tensor, s settings) *gallery {
	g := &gallery{images: []picture{{source: source{tensor: t}, settings: s}}}
	g.images[0].check(caller)
	return g
}

func severalImages(caller string, common settings, items []any) *gallery {
	g, latest := &gallery{}, 0
	for _, item := range items {
		switch item := item.(type) {
		case Option:
			if len(g.images) == 0 {
				common = common.with(item)
			}
			for i := latest; i < len(g.images); i++ {
				g.images[i].settings = g.images[i].with(item)
			}
		case *tensor.Tensor:
			latest = g.add(common, item)
		case []*tensor.Tensor:
			latest = g.add(common, item...)
		default:
			panic(misuse(caller, "want tensors and options, got %T", item))
		}
	}
	if len(g.images) == 0 || len(g.images) > mostImages {
		panic(misuse(caller, "want 1 to %d images, got %d", mostImages, len(g.images)))
	}
	g.title = common.title
	for i := range g.images {
		g.images[i].check(caller)
	}
	return g
}

// add returns the index of the first image that it adds.
func (g *gallery) add(common settings, tensors ...*tensor.Tensor) int {
	common.title = ""
	for _, t := range tensors {
		g.images = append(g.images, picture{source: source{tensor: t}, settings: common})
	}
	return len(g.images) - len(tensors)
}

// check finds the picture's layout.
func (p *picture) check(caller string) {
	if !cast.Value(p.tensor).Valid() {
		panic(misuse(caller, "the tensor is nil"))
	}
	shape := cast.Value(p.tensor).Shape()
	axes := shape
	for len(axes) > 2 && axes[0] == 1 && (len(axes) > 3 || axes[2] != 3) {
		axes = axes[1:]
	}
	switch {
	case slices.Contains(axes, 0):
		panic(misuse(caller, "shape %v has no pixels", shape))
	case len(axes) == 2:
		p.channels = 1
	case len(axes) == 3 && (axes[2] == 1 || axes[2] == 3 || axes[2] == 4):
		p.channels = axes[2]
	case len(axes) == 3 && (axes[0] == 3 || axes[0] == 4):
		panic(misuse(caller, "want shape [H W], [H W 3] or [H W 4], got %v; if it is RGB, permute the channels to the last axis, and if it is a volume, call Stack", shape))
	case len(axes) == 3 || len(axes) == 4:
		panic(misuse(caller, "want shape [H W], [H W 3] or [H W 4], got %v; Stack shows a volume, and Slice picks one image", shape))
	default:
		panic(misuse(caller, "want shape [H W], [H W 3] or [H W 4], got %v", shape))
	}
	p.height, p.width = axes[0], axes[1]
	p.checkForImage(caller, p.channels, shape)
}

func (g *gallery) sources() (sources []*source) {
	for i := range g.images {
		sources = append(sources, &g.images[i].source)
	}
	return sources
}

func (g *gallery) read() figure.Figure {
	readings := make([]reading, len(g.images))
	for i, p := range g.images {
		tensor.Scope(func() *tensor.Tensor {
			readings[i] = p.read()
			return nil
		})
	}
	result := figure.Gallery{Title: g.title, MostColumns: g.mostColumns}
	return unpainted(sync.OnceValue(func() figure.Figure {
		for _, r := range readings {
			result.Panels = append(result.Panels, r.panels()...)
			result.Size = cmp.Or(r.size, result.Size)
		}
		return result
	}))
}

// An unpainted figure is painted only if some screen asks for it.
type unpainted func() figure.Figure

func (paint unpainted) Bundle(draft bool) screen.Bundle { return paint().Bundle(draft) }
