package figure

import (
	"image"
	"math"
	"slices"
	"strconv"
	"strings"

	"gokernel/internal/frontend/screen"
)

// A Gallery is images side by side.
type Gallery struct {
	Title       string
	Panels      []Panel
	Size        image.Point // that it fits in, or zero to show each picture at its own
	MostColumns int         // 0 for the usual number
}

// A Panel is one image of a gallery.
type Panel struct {
	Caption     string
	Description string   // for a console, after the caption
	Notes       []string // shown below the picture, for what its colours cannot show
	HasNaN      bool
	Picture     image.Image
	Scale       *Scale     // nil for no colour bar
	Axes        *PixelAxes // nil for none
}

// PixelAxes number an image's columns and rows.
type PixelAxes struct {
	Extent         image.Point // how many the picture covers
	XLabel, YLabel string
}

// A Scale says which values the colours stand for.
type Scale struct {
	Limits   Interval
	Colormap Colormap
	Log      bool
}

// Bundle draws the gallery. For one image with nothing around it, the PNG is exactly that image's pixels.
func (g Gallery) Bundle(draft bool) screen.Bundle {
	var texts []string
	for _, p := range g.Panels {
		texts = append(texts, titled(p.Caption, p.Description))
	}
	description, s := titled(g.Title, strings.Join(texts, "; ")), g.sheet()
	if only := s.patches[0]; len(s.patches) == 1 && len(s.writings) == 0 && only.area.Size() == only.picture.Bounds().Size() {
		return screen.Bundle{"text/plain": description, "image/png": encodePNG(only.picture)}
	}
	return bundle(description, draft, s.texts(), s.svg, s.png)
}

func (s *Scale) ramp() image.Image {
	ramp := image.NewPaletted(image.Rect(0, 0, 256, 1), s.Colormap.levels())
	for i := range ramp.Pix {
		ramp.Pix[i] = uint8(i)
	}
	return ramp
}

// marks label the ends and the middle, with as many digits as it takes to tell them apart.
func (s *Scale) marks() (marks [3]string) {
	lo, hi := s.Limits.Lo, s.Limits.Hi
	middle := lo/2 + hi/2
	if s.Log {
		middle = math.Sqrt(lo) * math.Sqrt(hi)
	}
	for digits := 3; digits <= 17; digits++ {
		for i, v := range []float64{lo, middle, hi} {
			marks[i] = number(v, digits)
		}
		if lo == hi || len(slices.Compact(slices.Clone(marks[:]))) == len(marks) {
			break
		}
	}
	return marks
}

// number formats v with the given significant digits, but writes a count such as 65535 in full.
func number(v float64, digits int) string {
	text := strconv.FormatFloat(v, 'g', digits, 64)
	if strings.Contains(text, "e+") && v > -1e6 && v < 1e6 {
		return strconv.FormatFloat(v, 'f', 0, 64)
	}
	return strings.NewReplacer("e+0", "e", "e+", "e", "e-0", "e-").Replace(text)
}

// titled puts a title, if there is one, before a line of text.
func titled(title, text string) string {
	if title == "" {
		return text
	}
	return title + ": " + text
}
