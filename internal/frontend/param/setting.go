// Package param reads the values that a notebook's variables are given from outside.
//
// A value is text that is parsed according to its variable's type. It is never evaluated.
package param

import (
	"errors"
	"fmt"
	"go/token"
	"strconv"
	"strings"
)

// Magic is the first line of a cell that holds settings.
const Magic = "%%parameters"

// A Setting is a variable's name and the text of its value.
type Setting struct{ Name, Value string }

// Cut splits name=value, and keeps every byte of the value.
func Cut(text string) (Setting, error) {
	name, value, found := strings.Cut(text, "=")
	name = strings.TrimSpace(name)
	if !found {
		return Setting{}, errors.New("want name=value")
	}
	if !token.IsIdentifier(name) {
		return Setting{}, fmt.Errorf("%q cannot be the name of a variable", name)
	}
	return Setting{name, value}, nil
}

// String gives a line that ParseLines reads back exactly.
func (s Setting) String() string {
	quoted := strconv.Quote(s.Value)
	plain := s.Value != "" && s.Value == strings.TrimSpace(s.Value) && quoted == `"`+s.Value+`"`
	if plain {
		return s.Name + " = " + s.Value
	}
	return s.Name + " = " + quoted
}

// ParseLines reads one setting a line, skipping empty lines and comment lines. A value that starts
// with a double quote is a Go string literal, which stands for its content.
func ParseLines(text string) (settings []Setting, err error) {
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if line == "" || strings.HasPrefix(line, "//") {
			continue
		}
		setting, err := Cut(line)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", line, err)
		}
		setting.Value = strings.TrimSpace(setting.Value)
		if strings.HasPrefix(setting.Value, `"`) {
			setting.Value, err = strconv.Unquote(setting.Value)
			if err != nil {
				return nil, fmt.Errorf("%s: the value is not one quoted string", line)
			}
		}
		settings = append(settings, setting)
	}
	return settings, nil
}
