package display

import (
	"fmt"
	"math"
	"reflect"

	"gokernel/internal/compute/engine"
	"gokernel/internal/frontend/figure"
	"gokernel/internal/frontend/widget"
)

// mostOptions is more than anyone would scroll through.
const mostOptions = 1000

// A Control chooses one argument of the function that [Interact] runs.
type Control struct {
	control widget.Control
	options []reflect.Value // of a dropdown
}

// Interact shows controls, and runs f now and whenever one of them changes. f has a parameter for each control
// and no result. What it prints and displays goes below the controls, in place of what it did before:
//
//	display.Interact(func(weight float64, positive bool) {
//		display.Image(solve(b, weight, positive))
//	}, display.LogSlider("weight", 1e-4, 1, 0.01), display.Checkbox("positive", true))
//
// Each run is like a cell: Stop interrupts it, an error is shown, and its tensors are freed. The controls keep f,
// and what it has captured, until their cell runs again. Where nobody can work them, as in a compiled program, f runs once.
//
//gokernel:keeps
func Interact(f any, controls ...Control) {
	function := reflect.ValueOf(f)
	if function.Kind() != reflect.Func || function.IsNil() {
		panic(misuse("Interact", "want a function first, got %T", f))
	}
	t := function.Type()
	if len(controls) == 0 || t.NumIn() != len(controls) {
		panic(misuse("Interact", "want a control for each parameter, and at least one; got %d for %v", len(controls), t))
	}
	if t.NumOut() > 0 {
		panic(misuse("Interact", "want a function with no result, got %v; show a result with Image, Plot or fmt.Println", t))
	}
	panel, arguments := widget.Panel{Callback: f}, make([]func(float64) reflect.Value, len(controls))
	for i, c := range controls {
		arguments[i] = c.bind(t.In(i))
		panel.Controls = append(panel.Controls, c.control)
	}
	panel.Run = func(now []widget.Control) {
		in := make([]reflect.Value, len(now))
		for i, c := range now {
			in[i] = arguments[i](c.Value)
		}
		function.Call(in)
		flush()
	}
	if !currentScreen().showPanel(panel) {
		panel.Run(panel.Controls)
	}
}

// bind fits the control to a parameter of type t, and returns how its value becomes the argument.
func (c *Control) bind(t reflect.Type) func(float64) reflect.Value {
	w, zero := &c.control, reflect.Zero(t)
	refuse := func(format string, args ...any) {
		panic(misuse("Interact", "the control %q %s, but its parameter is %v", w.Label, fmt.Sprintf(format, args...), t))
	}
	switch {
	case w.Kind == widget.Dropdown:
		options := make([]reflect.Value, len(c.options))
		for i, option := range c.options {
			if options[i] = converted(option, t); !options[i].IsValid() {
				refuse("has the option %#v", option)
			}
		}
		return func(index float64) reflect.Value { return options[int(index)] }
	case w.Kind == widget.Checkbox:
		if t.Kind() != reflect.Bool {
			refuse("gives a bool")
		}
		return func(v float64) reflect.Value { return reflect.ValueOf(v == 1).Convert(t) }
	case w.Lo == w.Hi:
		panic(misuse("Interact", "a control is zero; make it with Slider, LogSlider, Checkbox or Dropdown"))
	case w.Kind == widget.LogSlider && !zero.CanFloat():
		refuse("gives a float64")
	}
	for _, v := range []float64{w.Lo, w.Hi, w.Value} {
		if !converted(reflect.ValueOf(v), t).IsValid() {
			refuse("gives numbers such as %v", v)
		}
	}
	if zero.CanInt() || zero.CanUint() {
		w.Kind = widget.IntSlider
	}
	return func(v float64) reflect.Value { return reflect.ValueOf(v).Convert(t) }
}

// converted gives v as a t if a constant with its value could be one, and otherwise the zero Value.
func converted(v reflect.Value, t reflect.Type) reflect.Value {
	switch zero := reflect.Zero(t); {
	case isNumber(v) && zero.CanFloat() && !zero.OverflowFloat(numberIn(v)),
		isNumber(v) && isNumber(zero) && numberIn(v.Convert(t)) == numberIn(v),
		!isNumber(v) && v.Kind() == t.Kind():
		return v.Convert(t)
	case v.Type().AssignableTo(t):
		return v
	}
	return reflect.Value{}
}

// Slider chooses a number from lo to hi, and starts at value. It gives whole numbers to an integer parameter.
func Slider(label string, lo, hi, value float64) Control {
	return slider("Slider", widget.Slider, label, lo, hi, value)
}

// LogSlider is a [Slider] on a logarithmic scale, as suits a regulariser's weight or a step size.
func LogSlider(label string, lo, hi, value float64) Control {
	if lo <= 0 {
		panic(misuse("LogSlider", "a log scale cannot start at %v", lo))
	}
	return slider("LogSlider", widget.LogSlider, label, lo, hi, value)
}

func slider(caller string, kind widget.Kind, label string, lo, hi, value float64) Control {
	lo = engine.Assume(lo, math.SmallestNonzeroFloat64)
	value = engine.Assume(value, lo)
	hi = engine.Assume(hi, math.Abs(value)*2+1)
	if !figure.Finite(lo) || !figure.Finite(hi) || lo >= hi || !(value >= lo && value <= hi) {
		panic(misuse(caller, "want a lower limit, a higher one and a first value between them, got %v, %v and %v", lo, hi, value))
	}
	return Control{control: widget.Control{Kind: kind, Label: figure.OneLine(label), Value: value, Lo: lo, Hi: hi}}
}

// Checkbox chooses a bool, and starts at value.
func Checkbox(label string, value bool) Control {
	c := widget.Control{Kind: widget.Checkbox, Label: figure.OneLine(label), Hi: 1}
	if value {
		c.Value = 1
	}
	return Control{control: c}
}

// Dropdown chooses one of some strings or numbers, and starts at the first. They may come in one slice.
func Dropdown(label string, options ...any) Control {
	list := reflect.ValueOf(options)
	if len(options) == 1 && reflect.ValueOf(options[0]).Kind() == reflect.Slice {
		list = reflect.ValueOf(options[0])
	}
	if list.Len() == 0 || list.Len() > mostOptions {
		panic(misuse("Dropdown", "want 1 to %d options, got %d", mostOptions, list.Len()))
	}
	c := Control{control: widget.Control{Kind: widget.Dropdown, Label: figure.OneLine(label), Hi: float64(list.Len() - 1)}}
	for i := range list.Len() {
		option := list.Index(i).Interface()
		v := reflect.ValueOf(option)
		if v.Kind() != reflect.String && v.Kind() != reflect.Bool && !isNumber(v) {
			panic(misuse("Dropdown", "want strings or numbers, got %T; offer names, and look them up in a map", option))
		}
		c.options, c.control.Options = append(c.options, v), append(c.control.Options, figure.OneLine(fmt.Sprint(option)))
	}
	return c
}
