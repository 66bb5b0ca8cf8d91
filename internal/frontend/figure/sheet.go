package figure

import (
	"encoding/base64"
	"fmt"
	"html"
	"image"
	"image/color"
	"strings"

	"golang.org/x/image/draw"
	"golang.org/x/image/font"
	"golang.org/x/image/math/fixed"
)

// A sheet is pictures and text on white, laid out in pixels.
type sheet struct {
	size     image.Point
	face     typeface
	patches  []patch
	writings []writing
}

// A patch is a picture that is scaled to its area. An *image.Uniform fills it.
type patch struct {
	picture image.Image
	area    image.Rectangle
}

// A writing is one line of text in a box.
type writing struct {
	text  string
	box   image.Rectangle
	align alignment
}

type alignment int

// The first three count the halves of the spare room that go before the text.
const (
	left alignment = iota
	centre
	right
	upward // centred, and turned to read from below
)

func (s *sheet) put(picture image.Image, area image.Rectangle) {
	s.patches = append(s.patches, patch{picture, area})
}

func (s *sheet) write(text string, box image.Rectangle, align alignment) {
	s.writings = append(s.writings, writing{text, box, align})
}

func (s *sheet) texts() (texts []string) {
	for _, w := range s.writings {
		texts = append(texts, w.text)
	}
	return texts
}

func (s *sheet) png() []byte {
	page := image.NewRGBA(image.Rectangle{Max: s.size})
	draw.Draw(page, page.Rect, image.White, image.Point{}, draw.Src)
	for _, p := range s.patches {
		from := p.picture.Bounds()
		switch _, fills := p.picture.(*image.Uniform); {
		case fills || from.Size() == p.area.Size():
			draw.Draw(page, p.area, p.picture, from.Min, draw.Over)
		case p.shrinks():
			draw.BiLinear.Scale(page, p.area, p.picture, from, draw.Over, nil)
		default:
			draw.NearestNeighbor.Scale(page, p.area, p.picture, from, draw.Over, nil)
		}
	}
	for _, w := range s.writings {
		draw.DrawMask(page, w.box, image.Black, image.Point{}, s.stencil(w), image.Point{}, draw.Over)
	}
	return encodePNG(page)
}

// shrinks says that the picture must be averaged, so that a single bright pixel is not lost.
func (p patch) shrinks() bool {
	return p.area.Dx() < p.picture.Bounds().Dx() || p.area.Dy() < p.picture.Bounds().Dy()
}

func (s *sheet) stencil(w writing) *image.Alpha {
	size := w.box.Size()
	stencil := image.NewAlpha(image.Rectangle{Max: size})
	if w.align == upward {
		level := s.stencil(writing{w.text, image.Rect(0, 0, size.Y, size.X), centre})
		for y := range size.Y {
			for x := range size.X {
				stencil.SetAlpha(x, y, level.AlphaAt(size.Y-1-y, x))
			}
		}
		return stencil
	}
	pen := font.Drawer{Dst: stencil, Src: image.Opaque, Face: s.face}
	pen.Dot = fixed.P((size.X-pen.MeasureString(w.text).Round())*int(w.align)/2, s.face.size)
	pen.DrawString(w.text)
	return stencil
}

func (s *sheet) svg() string {
	var svg strings.Builder
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" font-family="%s" font-size="%d">`,
		s.size.X, s.size.Y, fontFamily, s.face.size)
	svg.WriteString(`<rect width="100%" height="100%" fill="#fff"/>`)
	for _, p := range s.patches {
		place := fmt.Sprintf(`x="%d" y="%d" width="%d" height="%d"`, p.area.Min.X, p.area.Min.Y, p.area.Dx(), p.area.Dy())
		if fill, ok := p.picture.(*image.Uniform); ok {
			c := color.NRGBAModel.Convert(fill.C).(color.NRGBA)
			fmt.Fprintf(&svg, `<rect %s fill="#%02x%02x%02x"/>`, place, c.R, c.G, c.B)
			continue
		}
		if !p.shrinks() && p.area.Size() != p.picture.Bounds().Size() {
			place += ` style="image-rendering:pixelated"`
		}
		fmt.Fprintf(&svg, `<image %s preserveAspectRatio="none" href="data:image/png;base64,%s"/>`,
			place, base64.StdEncoding.EncodeToString(encodePNG(p.picture)))
	}
	for _, w := range s.writings {
		place := fmt.Sprintf(`transform="translate(%d %d) rotate(-90)" text-anchor="middle"`, w.box.Min.X+s.face.size, w.box.Min.Y+w.box.Dy()/2)
		if w.align != upward {
			anchor := [...]string{left: "start", centre: "middle", right: "end"}[w.align]
			place = fmt.Sprintf(`x="%d" y="%d" text-anchor="%s"`, w.box.Min.X+w.box.Dx()*int(w.align)/2, w.box.Min.Y+s.face.size, anchor)
		}
		fmt.Fprintf(&svg, `<text %s>%s</text>`, place, html.EscapeString(w.text))
	}
	return fitted(svg.String()+"</svg>", s.size.X)
}
