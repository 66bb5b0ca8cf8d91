package tiff

import (
	"encoding/json"
	"slices"
)

// microManagerLayout joins the images of a Micro-Manager acquisition, which are its stage positions, along an axis R.
// The axes are in the order that tifffile gives them, which follows the summary after the TIFF header.
func microManagerLayout(f *file, images []layout) (joined layout, ok bool) {
	const summaryAt, summaryMark = 32, 2355492
	head, err := f.main.Bytes("the header", summaryAt, 8)
	if err != nil || f.parser.uint(head[:4]) != summaryMark || len(images) == 0 {
		return layout{}, false
	}
	text, err := f.main.Bytes("the summary", summaryAt+8, f.parser.uint(head[4:]))
	summary := struct{ TimeFirst, SlicesFirst bool }{true, true}
	if err != nil || json.Unmarshal(text, &summary) != nil {
		return layout{}, false
	}
	for _, m := range images {
		if !slices.Equal(m.axes, images[0].axes) || joined.appendPlanes(m) != nil {
			return layout{}, false
		}
	}
	axes := append([]axis{{'R', len(images), images[0].planes}}, images[0].axes...)
	for _, letter := range []byte(map[bool]string{true: "TR", false: "RT"}[summary.TimeFirst] + map[bool]string{true: "ZC", false: "CZ"}[summary.SlicesFirst]) {
		joined.axes = append(joined.axes, axes[slices.IndexFunc(axes, func(a axis) bool { return a.letter == letter })])
	}
	return joined, true
}
