package figure

import (
	"fmt"
	"image/color"
	"regexp"
	"strconv"
	"strings"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A Style is how a line is drawn. The zero Style is solid, in the next colour.
type Style struct {
	colour color.Color // nil for the next
	dashes string      // a key of lineDashes
	marker string      // a key of markers
}

// Dots is the style of a scatter plot.
var Dots = Style{marker: "."}

// Okabe and Ito's colours, which colour-blind readers can tell apart. Further lines reuse them with dashes.
var lineColours = []color.NRGBA{
	{0x00, 0x72, 0xb2, 0xff}, {0xd5, 0x5e, 0x00, 0xff}, {0x00, 0x9e, 0x73, 0xff}, {0xcc, 0x79, 0xa7, 0xff},
	{0xe6, 0x9f, 0x00, 0xff}, {0x56, 0xb4, 0xe9, 0xff}, {0x00, 0x00, 0x00, 0xff},
}

var (
	lineDashes    = map[string][]vg.Length{"-": nil, "--": {5, 2}, ":": {1.5, 1.5}, "-.": {5, 2, 1.5, 2}}
	dashesInTurn  = []string{"-", "--", ":"}
	letterColours = map[string]color.NRGBA{
		"b": lineColours[0], "r": {0xd6, 0x27, 0x28, 0xff}, "g": lineColours[2], "m": lineColours[3],
		"y": lineColours[4], "c": lineColours[5], "k": lineColours[6],
	}
	markers = map[string]draw.GlyphStyle{
		".": {Radius: 1.75, Shape: draw.CircleGlyph{}}, "o": {Radius: 3, Shape: draw.CircleGlyph{}},
		"s": {Radius: 3, Shape: draw.BoxGlyph{}}, "^": {Radius: 3.5, Shape: draw.PyramidGlyph{}},
		"x": {Radius: 3.5, Shape: draw.CrossGlyph{}}, "+": {Radius: 3.5, Shape: draw.PlusGlyph{}},
	}
)

// stylePart has a group each for dashes, a marker and a colour.
var stylePart = regexp.MustCompile(`^(?:(--|-\.|-|:)|([.os^x+])|([brgmyck]|C\d|#[[:xdigit:]]{6}))`)

// ParseStyle reads a format of matplotlib's, such as "r--" or "o-", and changes s as that says.
func ParseStyle(s Style, format string) (Style, error) {
	var parts [3]string
	for rest := format; rest != ""; {
		match := stylePart.FindStringSubmatch(rest)
		for i := range parts {
			if match == nil || match[i+1] != "" && parts[i] != "" {
				return s, fmt.Errorf("%q is not a line style, which has at most one each of "+
					"the colours b g r c m y k C0…C9 #rrggbb, the lines - -- -. : and the markers . o s ^ x +", format)
			}
			parts[i] += match[i+1]
		}
		rest = rest[len(match[0]):]
	}
	if parts[0] != "" {
		s.dashes = parts[0]
	}
	if parts[1] != "" {
		s.marker = parts[1]
	}
	switch name := parts[2]; {
	case strings.HasPrefix(name, "C"):
		s.colour = lineColours[int(name[1]-'0')%len(lineColours)]
	case strings.HasPrefix(name, "#"):
		rgb, _ := strconv.ParseUint(name[1:], 16, 32) // as the pattern has checked
		s.colour = color.NRGBA{R: uint8(rgb >> 16), G: uint8(rgb >> 8), B: uint8(rgb), A: 0xff}
	case name != "":
		s.colour = letterColours[name]
	}
	return s, nil
}

// resolve gives the pens of the line with that index. One of them may be absent: it has no width, or no shape.
func (s Style) resolve(index int) (line draw.LineStyle, glyph draw.GlyphStyle) {
	if s.dashes == "" && s.marker == "" {
		if s.dashes = "-"; s.colour == nil {
			s.dashes = dashesInTurn[index/len(lineColours)%len(dashesInTurn)]
		}
	}
	if s.colour == nil {
		s.colour = lineColours[index%len(lineColours)]
	}
	line, glyph = draw.LineStyle{Color: s.colour, Dashes: lineDashes[s.dashes]}, markers[s.marker]
	if glyph.Color = s.colour; s.dashes != "" {
		line.Width = 1.25
	}
	return line, glyph
}
