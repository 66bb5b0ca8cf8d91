package tiff

import (
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"

	"gokernel/internal/files/format"
)

// shaped is a description in tifffile's notation, which the first page of each of its arrays has.
type shaped struct {
	Shape     []int
	Axes      string
	Name      string
	Truncated bool // only that page has a directory
}

var oldShape = regexp.MustCompile(`^shape=\(([\d, ]+?),?\)`)

// parseShaped gives no Shape for any other description.
func parseShaped(description string) (s shaped) {
	if m := oldShape.FindStringSubmatch(description); m != nil {
		description = `{"shape": [` + m[1] + `]}`
	}
	text := []byte(strings.TrimRight(description, "\x00"))
	if strings.HasPrefix(description, "{") && !json.Valid(text) { // Python writes these two, which JSON lacks
		text = []byte(strings.NewReplacer("NaN", "0", "Infinity", "0").Replace(string(text)))
	}
	var fields map[string]json.RawMessage // a user's own keys can hold any type
	if json.Unmarshal(text, &fields) != nil || json.Unmarshal(fields["shape"], &s.Shape) != nil {
		return shaped{}
	}
	for key, into := range map[string]any{"axes": &s.Axes, "name": &s.Name, "truncated": &s.Truncated} {
		_ = json.Unmarshal(fields[key], into) // each is optional
	}
	return s
}

// pages is how many pages of that many samples the shape needs.
func (s shaped) pages(samples int) int {
	n, err := format.ByteSize(1, s.Shape)
	if err != nil {
		n = format.MaxBytes
	}
	return n / samples
}

// shapedSeries has each array that tifffile or Save wrote, provided that they account for all pages.
func shapedSeries(f *file) ([]*series, error) {
	first := parseShaped(f.description)
	if first.Shape == nil {
		return nil, nil
	}
	if f.uniform(f.pages) {
		s, err := f.allPages()
		if err != nil {
			return nil, err
		}
		// Frames that were written one by one are more useful as a stack than as an array each.
		if s.reshape(first) || first.Name == "" && first.pages(s.model.height*s.model.width*s.model.samples) == 1 {
			return []*series{s}, nil
		}
	}
	var found []*series
	err := f.with(func(with *parser) error {
		for rest := f.pages; len(rest) > 0; {
			s, err := f.nextShaped(with, rest)
			if s == nil {
				found = nil
				return err
			}
			found, rest = append(found, s), rest[s.planes():]
		}
		return nil
	})
	return found, err
}

// nextShaped is the array that starts with the first of some directories, or nil.
func (f *file) nextShaped(with *parser, directories []int) (*series, error) {
	d, err := with.readDirectory(f.directories[directories[0]].offset)
	if err != nil {
		return nil, err
	}
	described := parseShaped(d.text(tagDescription))
	p, err := parsePage(d, f.counts)
	if err != nil || described.Shape == nil {
		return nil, nil // as a plain stack, such a page spoils no other
	}
	count := described.pages(p.height * p.width * p.samples)
	if described.Truncated && count > 1 {
		return nil, errors.New("an array that tifffile wrote with truncate=True is supported only in a file of its own")
	}
	if count == 0 || count > len(directories) {
		return nil, nil
	}
	s := f.stackOf(directories[:count])
	s.model, s.name = p, described.Name
	if !s.reshape(described) {
		return nil, nil
	}
	return s, nil
}

func (s *series) planes() int {
	n := 1
	for _, a := range s.axes {
		n *= a.length
	}
	return n
}

// reshape gives a stack a described shape, and reports whether that has as many planes and ends as a page does.
func (s *series) reshape(described shaped) bool {
	if _, err := format.ByteSize(1, described.Shape); err != nil || described.Shape == nil {
		return false
	}
	shape, named := described.Shape, described.Axes
	if s.model.channels != s.model.samples { // a palette adds an axis
		shape, named = append(slices.Clone(shape), s.model.channels), named+"S"
	}
	letters, rest := []byte(strings.Repeat("Q", len(shape))), len(shape)
	for _, a := range slices.Backward(s.allAxes()[len(s.axes):]) {
		for a.length > 1 && rest > 0 && shape[rest-1] == 1 {
			rest--
		}
		switch {
		case a.letter == 'S' && a.length == 1:
		case rest > 0 && shape[rest-1] == a.length:
			rest--
			letters[rest] = a.letter
		case a.length > 1:
			return false
		}
	}
	if planes, _ := format.ByteSize(1, shape[:rest]); planes != s.planes() {
		return false
	}
	s.axes, s.shape, s.letters = rowMajor(string(letters), shape[:rest]...), shape, string(letters)
	if len(named) == len(shape) {
		s.letters = named
	}
	return true
}
