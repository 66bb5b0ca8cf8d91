package kernel

import (
	"fmt"
	"math"
	"strings"

	"gokernel/internal/frontend/widget"
)

const (
	// sliderSteps is about a slider's length in pixels.
	sliderSteps = 200
	// These are in ems. The front end shortens a longer label, and shows it whole as a tooltip.
	controlWidth, widestLabel = 30, 24
)

var controlModels = map[widget.Kind]string{
	widget.Slider: "FloatSlider", widget.IntSlider: "IntSlider", widget.LogSlider: "FloatLogSlider",
	widget.Checkbox: "Checkbox", widget.Dropdown: "Dropdown",
}

// notTeX escapes a label, which the front end passes through MathJax.
var notTeX = strings.NewReplacer(`\`, `\\`, `$`, `\$`)

// labelWidth is room, in ems, for any label that goes before its control. One width makes the controls line up.
func labelWidth(controls []widget.Control) (widest float64) {
	for _, c := range controls {
		width := 1.0
		for _, r := range c.Label {
			if r == ' ' || r >= 'a' && r <= 'z' && r != 'm' && r != 'w' {
				width += 0.6
			} else {
				width++
			}
		}
		if c.Kind != widget.Checkbox {
			widest = max(widest, width)
		}
	}
	return min(widest, widestLabel)
}

// stateOf describes a control to the front end.
func stateOf(c widget.Control) fields {
	state := fields{"description": notTeX.Replace(c.Label), "value": c.Value, "min": c.Lo, "max": c.Hi}
	switch c.Kind {
	case widget.Slider:
		step := math.Pow(10, math.Floor(math.Log10(2*(c.Hi/sliderSteps-c.Lo/sliderSteps))))
		digits := 1 + math.Ceil(math.Log10(max(-c.Lo, c.Hi)/step))
		state["step"], state["readout_format"] = step, fmt.Sprintf(".%.0f~g", digits)
	case widget.LogSlider:
		lo, hi := math.Log10(c.Lo), math.Log10(c.Hi)
		state["base"], state["min"], state["max"], state["step"], state["readout_format"] = 10, lo, hi, (hi-lo)/sliderSteps, ".3~g"
	case widget.IntSlider:
		state["step"] = 1
	case widget.Checkbox:
		return fields{"description": state["description"], "value": c.Value == 1}
	case widget.Dropdown:
		return fields{"description": state["description"], "index": c.Value, "_options_labels": c.Options}
	}
	return state
}

// valueKey names the part of a control's state that the user changes.
func valueKey(c widget.Control) string {
	if c.Kind == widget.Dropdown {
		return "index"
	}
	return "value"
}

// valueIn reads a control's value from a front end's update, and brings it within the limits.
func valueIn(state fields, c widget.Control) (value float64, ok bool) {
	switch given := state[valueKey(c)].(type) {
	case bool:
		if given {
			value = 1
		}
	case float64:
		value = given
	default:
		return 0, false
	}
	if c.Kind != widget.Slider && c.Kind != widget.LogSlider {
		value = math.Round(value)
	}
	return min(max(value, c.Lo), c.Hi), true
}

// settingsOf gives the controls' values in a line of text.
func settingsOf(controls []widget.Control) string {
	var settings []string
	for _, c := range controls {
		value := fmt.Sprintf("%.10g", c.Value)
		switch c.Kind {
		case widget.Checkbox:
			value = fmt.Sprint(c.Value == 1)
		case widget.Dropdown:
			value = c.Options[int(c.Value)]
		}
		settings = append(settings, c.Label+" = "+value)
	}
	return strings.Join(settings, ", ")
}
