package figure

import (
	"fmt"
	"strings"
)

// This file has what a chart says in words.

// note says how many points are not drawn, and why.
func (c Chart) note(leftOut int) string {
	var notes []string
	if leftOut > 0 {
		notes = append(notes, count(leftOut, "point")+" left out: NaN or Inf")
		if c.X.Log || c.Y.Log {
			notes[0] += ", or not positive on a log axis"
		}
	}
	if limits := c.Y.Limits; limits != nil {
		beyond := 0
		for _, line := range c.Lines {
			for _, v := range line.Y {
				if (v < limits.Lo || v > limits.Hi) && Finite(c.Y.coordinate(v)) {
					beyond++
				}
			}
		}
		if beyond > 0 {
			notes = append(notes, count(beyond, "point")+" beyond the range")
		}
	}
	return strings.Join(append(notes, c.Notes...), "; ")
}

// abridged keeps both ends of a label that is too long for a legend, since either may tell lines apart.
func abridged(label string) string {
	const eachEnd = 20
	if runes := []rune(label); len(runes) > 2*eachEnd+1 {
		return string(runes[:eachEnd]) + "…" + string(runes[len(runes)-eachEnd:])
	}
	return label
}

func (c Chart) describe() string {
	const mostDescribed = 4
	var lines []string
	for _, line := range c.Lines[:min(len(c.Lines), mostDescribed)] {
		text := count(len(line.Y), "point")
		if len(line.Y) > 0 {
			text += fmt.Sprintf(", first %.6g, last %.6g", line.Y[0], line.Y[len(line.Y)-1])
		}
		lines = append(lines, strings.TrimSpace(line.Label+" ("+text+")"))
	}
	if len(c.Lines) > mostDescribed {
		lines = append(lines, "…")
	}
	return strings.TrimSuffix("plot of "+count(len(c.Lines), "line")+": "+strings.Join(lines, ", "), ": ")
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
