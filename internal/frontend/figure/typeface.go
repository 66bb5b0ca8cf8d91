package figure

import (
	"strings"

	xfont "golang.org/x/image/font"
	"golang.org/x/image/math/fixed"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
)

const (
	// textSize is in pixels, and is about the 10 points of a chart's labels.
	textSize = 14
	// fontFamily is for an SVG. Arial has the same widths, and is what a Mac or Windows has.
	fontFamily = "Liberation Sans,Arial,sans-serif"
	mostLines  = 4
)

var sans = font.Font{Typeface: "Liberation", Variant: "Sans", Size: 10}

// A typeface is our font at one size in pixels. It is for one goroutine.
type typeface struct {
	xfont.Face
	size int
}

func newTypeface(size int) typeface {
	face := plot.DefaultTextHandler.Cache().Lookup(sans, font.Length(size))
	return typeface{face.FontFace(72), size}
}

func (t typeface) lacks(text string) bool {
	return strings.ContainsFunc(text, func(r rune) bool {
		_, ok := t.GlyphAdvance(r)
		return !ok
	})
}

// wrap breaks text into a few lines of at most that width, between words where it can.
func (t typeface) wrap(text string, width int) (lines []string) {
	for text != "" {
		end := t.fitting(text, width)
		if end < len(text) && len(lines) == mostLines-1 {
			return append(lines, text[:t.fitting(text, width-t.size)]+"…")
		}
		if space := strings.LastIndexByte(text[:end], ' '); end < len(text) && text[end] != ' ' && space > 0 {
			end = space
		}
		lines, text = append(lines, text[:end]), strings.TrimLeft(text[end:], " ")
	}
	return lines
}

// fitting is how many bytes of text fit in the width. The first character always does.
func (t typeface) fitting(text string, width int) int {
	var used fixed.Int26_6
	for i, r := range text {
		advance, ok := t.GlyphAdvance(r)
		if !ok {
			advance = fixed.I(t.size)
		}
		if used += advance; used > fixed.I(width) && i > 0 {
			return i
		}
	}
	return len(text)
}
