package display

import (
	"fmt"
	"reflect"
	"strings"

	"gokernel/internal/frontend/figure"
	"gokernel/tensor"
)

// Plot draws lines. An item is an option or data: a real tensor, a slice of Go numbers, or a slice of tensors
// of one element. As in matplotlib, two data in a row are x and y, one alone is y over 0, 1, 2…, and an N×K
// tensor is K lines. [Label] names the line before it, and other options apply to the whole plot:
//
//	display.Plot(ista, display.Label("ISTA"), fista, display.Label("FISTA"), display.LogY())
//	display.Plot(wavelengths, spectrum, display.XLabel("nm"))
//
// A string styles the line before it, in matplotlib's notation. It has any of a colour (b g r c m y k, C0 to C9, or #rrggbb),
// a marker (. o s ^ x +) and a line (- -- -. :). A marker alone draws no line:
//
//	display.Plot(x, measured, "ko", x, fitted, "r--")
//
// A point that is NaN or infinite, or not positive on a log axis, leaves a gap, and a note counts them.
func Plot(items ...any) { show(plotOf("Plot", settings{}, figure.Style{}, items)) }

// Scatter is [Plot] with a dot for each point, and no lines.
func Scatter(items ...any) { show(plotOf("Scatter", settings{}, figure.Dots, items)) }

// mostColumns tells lines from an image.
const mostColumns = 64

type chart struct {
	figure.Chart
	curves []curve
}

// A curve is one line, or one for each column of y.
type curve struct {
	label string
	style figure.Style
	x, y  series
}

// A series is the data of one item. It has no columns if it is absent.
type series struct {
	source
	scalars         []source
	length, columns int
}

func plotOf(caller string, s settings, style figure.Style, items []any) *chart {
	if s.label != "" {
		panic(misuse(caller, "the label %q must follow the line that it names", s.label))
	}
	c, couldBeX := &chart{}, false
	for _, item := range items {
		if c.modify(caller, &s, item) {
			couldBeX = false
			continue
		}
		data := seriesOf(caller, item)
		if couldBeX = !couldBeX; couldBeX {
			c.curves = append(c.curves, curve{y: data, style: style})
			continue
		}
		last := &c.curves[len(c.curves)-1]
		x := last.y
		if x.length != data.length || x.columns != 1 {
			panic(misuse(caller, "two data in a row are x and y, but x is %d×%d and y has %d points; put a Label between two lines",
				x.length, x.columns, data.length))
		}
		last.x, last.y = x, data
	}
	if len(c.curves) == 0 {
		panic(misuse(caller, "there is nothing to plot"))
	}
	c.Chart = s.chart(caller)
	return c
}

// modify applies an option or a style. It reports false for any other item.
func (c *chart) modify(caller string, s *settings, item any) bool {
	last := len(c.curves) - 1
	switch item := item.(type) {
	case Option:
		if *s = s.with(item); s.label != "" && last < 0 {
			panic(misuse(caller, "the label %q must follow the line that it names", s.label))
		} else if s.label != "" {
			c.curves[last].label, s.label = s.label, ""
		}
	case string:
		if last < 0 {
			panic(misuse(caller, "the style %q must follow its line; for a title, use Title", item))
		}
		style, err := figure.ParseStyle(c.curves[last].style, item)
		if err != nil {
			panic(misuse(caller, "%v; for a name, use Label", err))
		}
		c.curves[last].style = style
	default:
		return false
	}
	return true
}

func seriesOf(caller string, item any) series {
	s := series{columns: 1}
	switch item := item.(type) {
	case *tensor.Tensor:
		checkReal(caller, item)
		shape := item.Shape()
		if s.tensor, s.length = item, item.Size(); len(shape) == 2 && shape[0] != 1 {
			s.length, s.columns = shape[0], shape[1]
		}
		if len(shape) == 0 || len(shape) > 2 || s.columns > mostColumns {
			panic(misuse(caller, "want shape [N], or [N K] for up to %d lines, got %v", mostColumns, shape))
		}
	case []*tensor.Tensor:
		for _, t := range item {
			checkScalar(caller, t)
			s.scalars = append(s.scalars, source{tensor: t})
		}
		s.length = len(item)
	case []float64:
		s.numbers, s.length = item, len(item)
	default:
		list := reflect.ValueOf(item)
		if kind := list.Kind(); kind != reflect.Slice && kind != reflect.Array || !isNumber(reflect.Zero(list.Type().Elem())) {
			panic(misuse(caller, "want tensors, slices of real numbers and options, got %T", item))
		}
		s.numbers, s.length = make([]float64, list.Len()), list.Len()
		for i := range s.numbers {
			s.numbers[i] = numberIn(list.Index(i))
		}
	}
	return s
}

func (c *chart) sources() (sources []*source) {
	for i := range c.curves {
		for _, s := range []*series{&c.curves[i].x, &c.curves[i].y} {
			sources = append(sources, &s.source)
			for j := range s.scalars {
				sources = append(sources, &s.scalars[j])
			}
		}
	}
	return sources
}

func (c *chart) read() figure.Figure {
	result := c.Chart
	for _, curve := range c.curves {
		x, y, columns := curve.x.values(), curve.y.values(), curve.y.columns
		for column := range columns {
			line := figure.Line{Label: curve.label, Style: curve.style, X: x, Y: make([]float64, curve.y.length)}
			for i := range line.Y {
				line.Y[i] = y[i*columns+column]
			}
			if columns > 1 {
				line.Label = strings.TrimSpace(fmt.Sprint(curve.label, " ", column))
			}
			result.Lines = append(result.Lines, line)
		}
	}
	return result
}

// values returns a copy, which is nil if there are none.
func (s series) values() (values []float64) {
	if s.tensor != nil {
		return s.tensor.Float64s()
	}
	for _, scalar := range s.scalars {
		values = append(values, scalar.tensor.Item())
	}
	return append(values, s.numbers...)
}
