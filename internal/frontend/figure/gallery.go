package figure

import (
	"html/template"
	"image"
	"slices"
	"strconv"
	"strings"

	"gokernel/internal/frontend/screen"
)

const (
	mostColumns = 4
	// minPanelWidth leaves space for the caption and colour bar of a narrow image.
	minPanelWidth = 200
	// minSide is the size to which a browser stretches a very thin image.
	minSide = 16
)

// A Gallery is images side by side.
type Gallery struct {
	Title  string
	Panels []Panel
}

// A Panel is one image of a gallery.
type Panel struct {
	Caption     string
	Description string   // for a console, after the caption
	Notes       []string // shown below the picture, for what its colours cannot show
	HasNaN      bool
	Picture     image.Image
	Scale       *Scale // nil for no colour bar
}

// A Scale says which values the colours stand for.
type Scale struct {
	Limits   Interval
	Colormap Colormap
}

// Bundle draws the gallery. With only one image, the PNG is exactly that image's pixels.
func (g Gallery) Bundle(draft bool) screen.Bundle {
	type panelPage struct {
		Panel
		Source, Bar template.HTMLAttr
		Size        image.Point
		Room        int
		Marks       [3]string
		Least       int // 0 unless it is stretched
	}
	var panels []panelPage
	var texts []string
	var encoded []byte
	for _, p := range g.Panels {
		encoded = encodePNG(p.Picture)
		size := p.Picture.Bounds().Size()
		shown := panelPage{Panel: p, Source: source("image/png", encoded), Size: size, Room: max(size.X, minPanelWidth)}
		if p.Caption == "" && slices.ContainsFunc(g.Panels, func(p Panel) bool { return p.Caption != "" }) {
			shown.Caption = "\u00a0" // a blank caption keeps the image level with its neighbours
		}
		if min(size.X, size.Y) < minSide {
			shown.Least, shown.Notes = minSide, slices.Concat(p.Notes, []string{"stretched"})
		}
		if p.Scale != nil {
			shown.Bar, shown.Marks = source("image/png", encodePNG(p.Scale.ramp())), p.Scale.marks()
		}
		panels, texts = append(panels, shown), append(texts, titled(p.Caption, p.Description))
	}

	b := screen.Bundle{"text/plain": titled(g.Title, strings.Join(texts, "; "))}
	lone := len(panels) == 1 && panels[0].Scale == nil
	bare := lone && g.Title == "" && panels[0].Caption == "" && len(panels[0].Notes) == 0
	if !bare {
		b["text/html"] = page("gallery", map[string]any{"Title": g.Title, "Panels": panels, "Share": 100/g.columns() - 1})
	}
	if bare || lone && !draft {
		b["image/png"] = encoded
	} else if !draft {
		b["image/png"] = encodePNG(g.sheet())
	}
	return b
}

// columns makes the rows as even as they can be.
func (g Gallery) columns() int {
	rows := (len(g.Panels) + mostColumns - 1) / mostColumns
	return (len(g.Panels) + rows - 1) / rows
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
	for digits := 3; digits <= 17; digits++ {
		for i, v := range []float64{lo, lo/2 + hi/2, hi} {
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
