package figure

import (
	"cmp"
	"image"
	"image/color"
	"slices"
	"strconv"
)

const (
	mostColumns = 4
	// minSide is the size to which a very thin image is stretched.
	minSide = 16
	// A narrow image leaves room for its caption, and more if it has a colour bar or notes.
	captionWidth, barWidth = 100, 200
)

var magenta = image.NewUniform(color.NRGBA{R: 0xff, B: 0xff, A: 0xff})

// A layout puts a gallery on a sheet. Its measures are in pixels.
type layout struct {
	sheet
	gutter, line int
}

func newLayout(textSize int) *layout {
	return &layout{sheet: sheet{face: newTypeface(textSize)}, gutter: textSize * 5 / 7, line: textSize * 10 / 7}
}

// columns makes the rows as even as they can be.
func (g Gallery) columns() int {
	most := cmp.Or(g.MostColumns, mostColumns)
	rows := (len(g.Panels) + most - 1) / most
	return (len(g.Panels) + rows - 1) / rows
}

func (g Gallery) sheet() *sheet {
	columns, panels, width := g.columns(), slices.Clone(g.Panels), captionWidth
	sizes := make([]image.Point, len(panels))
	for i, p := range panels {
		if sizes[i] = g.sizeOf(p); min(sizes[i].X, sizes[i].Y) < minSide {
			sizes[i] = image.Pt(max(sizes[i].X, minSide), max(sizes[i].Y, minSide))
			panels[i].Notes = slices.Concat(p.Notes, []string{"stretched"})
		}
		if width = max(width, sizes[i].X); p.Scale != nil || len(p.Notes) > 0 {
			width = max(width, barWidth)
		}
	}
	// A browser shrinks a sheet that is wider than the notebook, so its text starts out larger.
	l := newLayout(textSize * max(columns*width, notebookWidth) / notebookWidth)
	indent := 0
	for _, p := range panels {
		indent = max(indent, l.indent(p))
	}
	pitch := indent + width + l.gutter
	l.size.X = l.gutter + columns*pitch
	y := l.paragraph(g.Title, l.gutter, l.gutter, l.size.X-2*l.gutter)
	for first := 0; first < len(panels); first += columns {
		row, top := panels[first:min(first+columns, len(panels))], y
		for i, p := range row {
			top = max(top, l.paragraph(p.Caption, l.gutter+i*pitch+indent, y, width))
		}
		for i, p := range row {
			cell := image.Rect(0, 0, width, sizes[first+i].Y).Add(image.Pt(l.gutter+i*pitch+indent, top))
			y = max(y, l.panel(p, cell, sizes[first+i].X)+l.gutter)
		}
	}
	l.size.Y = y
	return &l.sheet
}

// sizeOf is the size at which a panel's picture is shown.
func (g Gallery) sizeOf(p Panel) image.Point {
	size, columns := p.Picture.Bounds().Size(), g.columns()
	scale := min(1, float64(max(ComfortableSide, MaxSide/columns))/float64(size.X))
	if g.Size != (image.Point{}) {
		l, rows := newLayout(textSize), (len(g.Panels)+columns-1)/columns
		top := l.paragraph(g.Title, 0, l.gutter, g.Size.X)
		around := l.panel(p, image.Rect(0, 0, g.Size.X/columns, 0), 0) + l.paragraph(p.Caption, 0, 0, g.Size.X/columns)
		room := image.Pt((g.Size.X-l.gutter)/columns-l.gutter-l.indent(p), (g.Size.Y-top)/rows-l.gutter-around)
		scale = min(float64(max(room.X, minSide))/float64(size.X), float64(max(room.Y, minSide))/float64(size.Y))
	}
	return image.Pt(int(float64(size.X)*scale+0.5), int(float64(size.Y)*scale+0.5))
}

// paragraph writes centred lines from y down, and returns where they end.
func (l *layout) paragraph(text string, x, y, width int) int {
	for _, line := range l.face.wrap(text, width) {
		l.write(line, image.Rect(x, y, x+width, y+l.line), centre)
		y += l.line
	}
	return y
}

// panel puts a picture of that width in the middle of its cell, and returns where all that goes below it ends.
func (l *layout) panel(p Panel, cell image.Rectangle, width int) (y int) {
	area := image.Rect(0, 0, width, cell.Dy()).Add(cell.Min.Add(image.Pt((cell.Dx()-width)/2, 0)))
	if p.HasNaN {
		l.put(magenta, area)
	}
	l.put(p.Picture, area)
	if y = area.Max.Y; p.Axes != nil {
		y = l.paragraph(p.Axes.XLabel, cell.Min.X, l.axes(p, area), cell.Dx())
	}
	if p.Scale != nil {
		bar := image.Rect(cell.Min.X, y, cell.Max.X, y+l.gutter).Add(image.Pt(0, l.gutter/2))
		l.put(p.Scale.ramp(), bar)
		y = bar.Max.Y + l.line
		for i, mark := range p.Scale.marks() {
			l.write(mark, image.Rect(bar.Min.X, bar.Max.Y, bar.Max.X, y), alignment(i))
		}
	}
	for _, note := range p.Notes {
		y = l.paragraph(note, cell.Min.X, y, cell.Dx())
	}
	return y
}

// indent is the room that a panel needs on its left.
func (l *layout) indent(p Panel) int {
	if p.Axes == nil {
		return 0
	}
	numbers := l.gutter + len(strconv.Itoa(p.Axes.Extent.Y-1))*l.face.size*3/5
	if p.Axes.YLabel == "" {
		return numbers
	}
	return numbers + l.line
}

// axes numbers a picture's rows and columns, and returns where that ends below.
func (l *layout) axes(p Panel, area image.Rectangle) (y int) {
	tick, edge := l.gutter/2, area.Min.X-l.indent(p)
	pixelTicks(p.Axes.Extent.X, area.Dx(), 3*l.line, func(label string, offset int) {
		x := area.Min.X + offset
		l.put(image.Black, image.Rect(x, area.Max.Y, x+1, area.Max.Y+tick))
		if x+len(label)*l.face.size*3/10 <= area.Max.X+l.gutter {
			l.write(label, image.Rect(x-2*l.line, area.Max.Y+tick, x+2*l.line, area.Max.Y+tick+l.line), centre)
		}
	})
	pixelTicks(p.Axes.Extent.Y, area.Dy(), 2*l.line, func(label string, offset int) {
		y := area.Min.Y + offset
		l.put(image.Black, image.Rect(area.Min.X-tick, y, area.Min.X, y+1))
		l.write(label, image.Rect(edge, y-l.line/2, area.Min.X-tick-2, y+l.line/2), right)
	})
	if p.Axes.YLabel != "" {
		l.write(p.Axes.YLabel, image.Rect(edge, area.Min.Y-l.line, edge+l.line, area.Max.Y+l.line), upward)
	}
	return area.Max.Y + tick + l.line
}

// pixelTicks yields round indices among count pixels, and where their centres lie along the length that they are shown at.
func pixelTicks(count, length, leastGap int, yield func(label string, offset int)) {
	least := float64(count) * float64(leastGap) / float64(max(length, 1))
	step := max(1, int(roundStep(Interval{Hi: least * mostTicks})))
	for i := 0; i < count; i += step {
		yield(strconv.Itoa(i), (2*i+1)*length/(2*count))
	}
}
