package tiff

import (
	"gokernel/internal/files/format"
	"gokernel/internal/files/raw"
)

// A window is the part of each page that is wanted.
type window struct{ y, x, channel selection }

// A selection is a span of one of a page's axes.
type selection struct {
	format.Span
	stride int // in the result, in elements
}

// newWindow takes three spans, in the order of the result's axes.
func newWindow(spans []format.Span, planar bool) window {
	first, second, third := selection{spans[0], spans[1].Count * spans[2].Count}, selection{spans[1], spans[2].Count}, selection{spans[2], 1}
	if planar {
		return window{channel: first, y: second, x: third}
	}
	return window{y: first, x: second, channel: third}
}

func (w window) elements() int { return w.y.Count * w.x.Count * w.channel.Count }

// A share is what one block holds of a selection. Its Start counts from the block's edge.
type share struct {
	selection
	offset int // of its first index in the result, in elements
}

// within is the share of n indices from start. Its Count is 0 if there is none.
func (s selection) within(start, n int) share {
	before := func(index int) int { return min(raw.CeilDiv(max(index-s.Start, 0), s.Step), s.Count) }
	skipped := before(start)
	span := format.Span{Start: s.Start + skipped*s.Step - start, Count: before(start+n) - skipped, Step: s.Step}
	return share{selection{span, s.stride}, skipped * s.stride}
}

// extent is the number of indices from the first to the last.
func (s selection) extent() int { return (s.Count-1)*s.Step + 1 }
