package magics

import (
	"fmt"
	"regexp"
	"strings"

	"gokernel/interp"
)

const (
	bold  = "\x1b[1m" // and no colour, since each is lost on one theme's red ground
	plain = "\x1b[0m"

	// placesAtEachEnd keeps the traceback of a deep recursion short.
	placesAtEachEnd = 8
)

// Each sentence gets a line, because front ends break a long one in the middle of a word.
var sentenceEnd = regexp.MustCompile(`\. ([A-Z][a-z]+ )`)

// Traceback renders an error for a terminal or a notebook: the places that led to it, then its message.
func Traceback(failure *interp.Error) (lines []string) {
	for i, place := range failure.Places {
		if hidden := len(failure.Places) - 2*placesAtEachEnd; i >= placesAtEachEnd && i < placesAtEachEnd+hidden {
			if i == placesAtEachEnd {
				lines = append(lines, fmt.Sprintf("… %d more calls …", hidden))
			}
			continue
		}
		lines = append(lines, placeLines(place)...)
	}
	message := failure.Message
	if failure.Name != "Panic" { // whose words are the user's
		message = sentenceEnd.ReplaceAllString(message, ".\n$1")
	}
	return append(lines, bold+failure.Name+plain+": "+message)
}

func placeLines(place interp.Place) []string {
	heading := fmt.Sprintf("%sCell In[%d], line %d%s", bold, place.Cell, place.Line, plain)
	if place.File != "" {
		heading = fmt.Sprintf("%sFile %s, line %d%s", bold, place.File, place.Line, plain)
	}
	if place.Function != "" {
		heading += ", in " + place.Function
	}
	code := strings.TrimLeft(place.Text, " \t")
	lines := []string{heading, "    " + code}
	if column := place.Column - 1 - (len(place.Text) - len(code)); place.Column > 0 && column >= 0 && column <= len(code) {
		under := strings.Map(func(r rune) rune {
			if r == '\t' {
				return r
			}
			return ' '
		}, code[:column])
		lines = append(lines, "    "+under+bold+"^"+plain)
	}
	return lines
}
