package figure

import (
	"image"
	"slices"

	"golang.org/x/image/draw"
	"golang.org/x/image/font"
	"golang.org/x/image/math/fixed"
	"gonum.org/v1/plot"
)

// The layout of a sheet, in pixels.
const (
	gutter     = 10
	lineHeight = 20
	textSize   = 14
	barHeight  = 10
)

// sheet lays a gallery out as one picture, on white.
func (g Gallery) sheet() image.Image {
	columns := g.columns()
	pictures, cell, above, below := make([]image.Image, len(g.Panels)), image.Pt(minPanelWidth, 0), 0, 0
	for i, p := range g.Panels {
		pictures[i] = p.Picture
		if size, most := p.Picture.Bounds().Size(), max(comfortableSide, MaxSide/columns); size.X > most {
			pictures[i] = resized(p.Picture, image.Pt(most, max(1, size.Y*most/size.X)))
		}
		cell = image.Pt(max(cell.X, pictures[i].Bounds().Dx()), max(cell.Y, pictures[i].Bounds().Dy()))
		if p.Caption != "" {
			above = lineHeight
		}
		if p.Scale != nil {
			below = gutter/2 + barHeight + lineHeight
		}
	}
	origin, pitch := image.Pt(gutter, gutter), cell.Add(image.Pt(gutter, above+below+gutter))
	if g.Title != "" {
		origin.Y += lineHeight
	}
	rows := len(slices.Collect(slices.Chunk(g.Panels, columns)))
	sheet := image.NewRGBA(image.Rectangle{Max: origin.Add(image.Pt(columns*pitch.X, rows*pitch.Y))})
	draw.Draw(sheet, sheet.Rect, image.White, image.Point{}, draw.Src)

	write(sheet, g.Title, image.Rect(gutter, gutter, sheet.Rect.Dx(), origin.Y), 0)
	for i, p := range g.Panels {
		corner := origin.Add(image.Pt(i%columns*pitch.X, i/columns*pitch.Y))
		write(sheet, p.Caption, image.Rectangle{corner, corner.Add(image.Pt(cell.X, above))}, 0)
		area := pictures[i].Bounds().Add(corner.Add(image.Pt(0, above)))
		draw.Draw(sheet, area, pictures[i], image.Point{}, draw.Over)
		if p.Scale != nil {
			bar := image.Rect(0, 0, max(area.Dx(), minPanelWidth), barHeight).Add(image.Pt(area.Min.X, area.Max.Y+gutter/2))
			ramp := p.Scale.ramp()
			draw.NearestNeighbor.Scale(sheet, bar, ramp, ramp.Bounds(), draw.Src, nil)
			for halves, mark := range p.Scale.marks() {
				write(sheet, mark, image.Rect(bar.Min.X, bar.Max.Y, bar.Max.X, bar.Max.Y+lineHeight), halves)
			}
		}
	}
	return sheet
}

// write draws text in a box. halves aligns it: 0 is left, 1 is centred and 2 is right.
func write(sheet *image.RGBA, text string, box image.Rectangle, halves int) {
	face := plot.DefaultTextHandler.Cache().Lookup(sans, textSize)
	pen := font.Drawer{Dst: sheet.SubImage(box).(*image.RGBA), Src: image.Black, Face: face.FontFace(72)}
	spare := box.Dx() - pen.MeasureString(text).Round()
	pen.Dot = fixed.P(box.Min.X+spare*halves/2, box.Min.Y+textSize)
	pen.DrawString(text)
}
