package display

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"gokernel/internal/compute/cast"
	"gokernel/internal/compute/engine"
	"gokernel/internal/frontend/figure"
	"gokernel/tensor"
)

const (
	usualBins, mostBins = 64, 10000
	// chunkBytes is how much of a tensor is on the host at a time.
	chunkBytes = 4 << 20
)

// Hist draws a histogram of all the elements of a real tensor, or of a slice of numbers. Several share their bins.
// An item is such data, an option, or a colour as [Plot] takes it. [Label] names the data before it:
//
//	display.Hist(noisy, display.Label("noisy"), clean, display.Label("clean"), display.Bins(100), display.LogY())
//
// The bins are of equal width, or with [LogX] of equal ratio, and cover [Range] or else all the finite values. Each has
// its lower edge, and the last both, as in NumPy. Without [Bins] there are 64, or for integers up to 256 of
// whole numbers. A note counts the values that are in no bin.
func Hist(items ...any) {
	h := &histogram{}
	for _, item := range items {
		if !h.modify("Hist", &h.settings, item) {
			h.curves = append(h.curves, curve{y: valuesOf("Hist", item)})
		}
	}
	if len(h.curves) == 0 {
		panic(misuse("Hist", "there is nothing to count"))
	}
	if h.x.Log && h.limits != nil && h.limits.Lo <= 0 {
		panic(misuse("Hist", "a log axis cannot run from %v", h.limits))
	}
	axes := h.settings
	axes.bins, axes.limits, axes.y.Label = 0, nil, cmp.Or(axes.y.Label, "count")
	h.Chart = axes.chart("Hist")
	show(h)
}

type histogram struct {
	chart
	settings
}

// valuesOf is seriesOf for a tensor of any shape.
func valuesOf(caller string, item any) series {
	if t, ok := item.(*tensor.Tensor); ok {
		checkReal(caller, t)
		return series{source: source{tensor: t}, length: t.Size()}
	}
	return seriesOf(caller, item)
}

func (h *histogram) read() figure.Figure {
	result, edges := h.Chart, h.edges()
	bins, total, counted := len(edges)-1, 0, 0
	var texts []string
	for _, c := range h.curves {
		counts, tallest := make([]float64, bins+1), 0
		c.y.each(func(v float64) {
			if v >= edges[0] && v <= edges[bins] {
				counts[h.binOf(v, edges)]++
				counted++
			}
		})
		for i := range bins {
			if counts[i] > counts[tallest] {
				tallest = i
			}
		}
		counts[bins], total = counts[bins-1], total+c.y.length // the last step ends at the last edge
		result.Lines = append(result.Lines, figure.Line{Label: c.label, X: edges, Y: counts, Style: c.style, Filled: true})
		texts = append(texts, strings.TrimSpace(fmt.Sprintf("%s (%d values, the tallest bin has %.0f from %v)",
			c.label, c.y.length, counts[tallest], figure.Interval{Lo: edges[tallest], Hi: edges[tallest+1]})))
	}
	result.Description = fmt.Sprintf("histogram of %d bins from %v: %s", bins, figure.Interval{Lo: edges[0], Hi: edges[bins]}, strings.Join(texts, ", "))
	if counted < total {
		why := "NaN or Inf"
		if h.limits != nil {
			why += ", or beyond the range"
		} else if h.x.Log {
			why += ", or not positive on a log axis"
		}
		result.Notes = []string{fmt.Sprintf("%d of %d left out: %s", total-counted, total, why)}
	}
	return result
}

// edges never decrease. Neighbours are equal only where the range is narrower than rounding.
func (h *histogram) edges() []float64 {
	span, whole := h.span()
	bins := cmp.Or(h.bins, usualBins)
	if whole && h.bins == 0 && !h.x.Log && max(-span.Lo, span.Hi) < 1<<50 { // or some bins would have more integers than others
		width := math.Ceil((span.Hi - span.Lo + 1) / 256)
		bins = int((span.Hi-span.Lo)/width) + 1
		span = figure.Interval{Lo: span.Lo - 0.5, Hi: span.Lo - 0.5 + float64(bins)*width}
	}
	if span.Lo == span.Hi && h.x.Log {
		span = figure.Interval{Lo: max(span.Lo/2, math.SmallestNonzeroFloat64), Hi: min(span.Hi*2, math.MaxFloat64)}
	} else if span.Lo == span.Hi {
		span = figure.Interval{Lo: span.Lo - 0.5, Hi: span.Hi + 0.5}
	}
	edges := make([]float64, bins+1)
	edges[0], edges[bins] = span.Lo, span.Hi
	for i := 1; i < bins; i++ {
		edge := 2 * (span.Lo/2 + float64(i)*((span.Hi/2-span.Lo/2)/float64(bins))) // halved, so that nothing overflows
		if h.x.Log {
			edge = math.Pow(10, math.Log10(span.Lo)+float64(i)*(math.Log10(span.Hi)-math.Log10(span.Lo))/float64(bins))
		}
		edges[i] = min(max(edge, edges[i-1]), span.Hi)
	}
	return edges
}

// span is what the bins must cover. It also reports whether that comes from values that are all integers.
func (h *histogram) span() (span figure.Interval, whole bool) {
	if h.limits != nil {
		return *h.limits, false
	}
	span, whole = figure.Interval{Lo: math.Inf(1), Hi: math.Inf(-1)}, true
	for _, c := range h.curves {
		c.y.each(func(v float64) {
			if figure.Finite(v) && (v > 0 || !h.x.Log) {
				span, whole = figure.Interval{Lo: min(span.Lo, v), Hi: max(span.Hi, v)}, whole && v == math.Floor(v)
			}
		})
	}
	if span.Lo > span.Hi {
		return figure.Interval{Lo: 1, Hi: 1}, false
	}
	return span, whole
}

// binOf guesses by arithmetic, and lets the edges decide.
func (h *histogram) binOf(v float64, edges []float64) int {
	last, lo, hi := len(edges)-2, edges[0], edges[len(edges)-1]
	fraction := (v/2 - lo/2) / (hi/2 - lo/2)
	if h.x.Log {
		fraction = (math.Log(v) - math.Log(lo)) / (math.Log(hi) - math.Log(lo))
	}
	bin := min(max(int(fraction*float64(last+1)), 0), last)
	for bin > 0 && v < edges[bin] {
		bin--
	}
	for bin < last && v >= edges[bin+1] {
		bin++
	}
	return bin
}

// each reads a tensor a chunk at a time, so that a large one needs no room on the device and little on the host.
func (s series) each(visit func(float64)) {
	if s.tensor == nil {
		for _, v := range s.values() {
			visit(v)
		}
		return
	}
	d := s.tensor.DType()
	size, reader := cast.Value(s.tensor).Type().Size(), engine.NewReader(cast.Value(s.tensor))
	chunk := make([]byte, min(chunkBytes, size*(s.length+1)))
	for {
		n, err := reader.Read(chunk)
		if errors.Is(err, io.EOF) {
			return
		} else if err != nil {
			panic(err)
		}
		for i := 0; i < n; i += size {
			visit(decode(d, chunk[i:]))
		}
	}
}
