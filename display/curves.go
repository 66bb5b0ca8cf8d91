package display

import (
	"math"
	"reflect"
	"slices"

	"gokernel/internal/compute/cast"
	"gokernel/internal/compute/engine"
	"gokernel/internal/frontend/figure"
	"gokernel/tensor"
)

// Scalars wait on the device to be read together. Each takes 512 bytes there, and all of them
// no more than a thirty-second of what is allocated, so that a flat loop still looks flat to the engine.
const (
	fewestWaiting, mostWaiting = 8, 512
	bytesPerWaiting            = 32 * 512
)

// A History is a plot that grows point by point, in place. It appears at its first point.
type History struct{ state engine.Local[history] }

type history struct {
	output output
	chart  figure.Chart
	labels []string // of the chart's lines, as they were given

	waiting []*engine.Value // held
	spots   []spot          // where each of them belongs
	batch   int             // how many may wait
}

func (h *History) own() *history {
	return h.state.Get(func(copied, original *history) {
		original.output.mu.Lock()
		defer original.output.mu.Unlock()
		copied.chart, copied.labels = original.chart, slices.Clone(original.labels)
		copied.chart.Lines = slices.Clone(original.chart.Lines)
		for i, line := range copied.chart.Lines {
			copied.chart.Lines[i].Y = slices.Clone(line.Y)
		}
	})
}

type spot struct{ line, index int }

// Curves returns a history with no lines yet. Its options are those of [Plot].
//
//	curves := display.Curves(display.LogY(), display.XLabel("iteration"))
//	for range 1000 {
//		x, r = step(x, r)
//		curves.Add("residual", r.Norm())
//	}
func Curves(options ...Option) *History {
	s := settings{}.with(options...)
	if s.label != "" {
		panic(misuse("Curves", "lines get their labels from Add, not from Label"))
	}
	h := &History{}
	h.own().chart = s.chart("Curves")
	return h
}

// Add gives the line with that label its next point, at x = 1, 2, 3…. The value is a Go number or a
// real tensor of one element. Pass the tensor and not its Item: Add does not wait for each one,
// but reads up to 512 at a time.
func (h *History) Add(label string, value any) {
	t, isTensor := value.(*tensor.Tensor)
	number := reflect.ValueOf(value)
	if isTensor {
		checkScalar("History.Add", t)
		checkUsable(t)
	} else if !isNumber(number) {
		panic(misuse("History.Add", "want a real number or a tensor of one element, got %T", value))
	}
	state := h.own()
	currentScreen().update(&state.output, state, func() { state.add(label, t, number) })
}

// add takes a tensor or, if that is nil, a number.
func (h *history) add(label string, t *tensor.Tensor, number reflect.Value) {
	line := slices.Index(h.labels, label)
	if line < 0 {
		line, h.labels = len(h.labels), append(h.labels, label)
		h.chart.Lines = append(h.chart.Lines, figure.Line{Label: figure.OneLine(label), First: 1})
	}
	points := &h.chart.Lines[line].Y
	if t == nil {
		*points = append(*points, numberIn(number))
		return
	}
	if len(h.waiting) >= max(h.batch, fewestWaiting) {
		h.receive()
	}
	if len(h.waiting) >= mostWaiting { // compiled code may never flush by itself
		flush()
		h.receive()
	}
	engine.Hold(cast.Value(t))
	h.waiting, h.spots = append(h.waiting, cast.Value(t)), append(h.spots, spot{line, len(*points)})
	*points = append(*points, math.NaN())
}

// Values returns the points of the line with that label, or nil if there is none. It waits for the device.
func (h *History) Values(label string) []float64 {
	flush()
	state := h.own()
	state.output.mu.Lock()
	defer state.output.mu.Unlock()
	if line := slices.Index(state.labels, label); line >= 0 {
		state.receive()
		return slices.Clone(state.known()[line].Y)
	}
	return nil
}

// receive reads the scalars that have been computed. One that failed is NaN, and its cell says why.
func (h *history) receive() {
	elements := engine.TakeScalars(h.waiting)
	for i, element := range elements {
		at := h.spots[i]
		h.chart.Lines[at.line].Y[at.index] = decode(tensorOf(h.waiting[i]).DType(), element)
	}
	h.waiting, h.spots = slices.Delete(h.waiting, 0, len(elements)), slices.Delete(h.spots, 0, len(elements))
	_, allocated := engine.Current().MainDevice()
	h.batch = int(min(allocated/bytesPerWaiting, mostWaiting))
}

// known returns the lines up to their first points that still wait. Those before them never change.
func (h *history) known() []figure.Line {
	lines := slices.Clone(h.chart.Lines)
	for _, at := range slices.Backward(h.spots) {
		lines[at.line].Y = lines[at.line].Y[:at.index]
	}
	return lines
}

func (h *history) onDevice() bool { return len(h.waiting) > 0 }

func (h *history) read() figure.Figure {
	h.receive()
	h.output.changed = len(h.waiting) > 0 // a goroutine is in mid-iteration, so come back for those
	chart := h.chart
	chart.Lines = h.known()
	return chart
}
