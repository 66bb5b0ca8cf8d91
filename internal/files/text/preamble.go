package text

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"gokernel/internal/units"
)

const (
	maxPreambleLines = 1000
	maxPreambleBytes = 16 * units.MiB
)

// A preamble is the titles and the header above the first row of numbers.
type preamble struct {
	lines    []line
	bytes    int
	declared separator // by a line such as sep=;
}

type line struct {
	number int
	text   []byte
}

var declaration = regexp.MustCompile(`^"?sep=([;,|\t ])"?\s*$`)

// add takes the next line. If that is the first row of numbers, it returns their separator.
func (p *preamble) add(number int, text []byte) (separator, error) {
	if m := declaration.FindSubmatch(text); m != nil {
		p.declared = separator(m[1][0])
		return 0, nil
	}
	best, most := separator(0), 0
	for _, s := range p.candidates(text) {
		if s.isBlank(text) {
			return 0, nil
		}
		if n := rowLength(s, text); n > most && !isColumnNumbers(s, text) {
			best, most = s, n
		}
	}
	if best != 0 {
		return best, nil
	}
	p.lines, p.bytes = append(p.lines, line{number, bytes.Clone(text[:min(len(text), maxPreambleBytes)])}), p.bytes+len(text)
	if len(p.lines) > maxPreambleLines || p.bytes > maxPreambleBytes {
		return 0, fmt.Errorf("%w (the numbers must start within %d lines and %s)", p.noNumbers(), maxPreambleLines, units.Format(maxPreambleBytes))
	}
	return 0, nil
}

// rowLength is how many numbers a line has, or 0 if it has anything else.
func rowLength(s separator, text []byte) (n int) {
	for _, field := range s.fields(text) {
		if _, ok := parseNumber(field); !ok {
			return 0
		}
		n += min(len(field), 1)
	}
	return n
}

// candidates are the separators that a line has. One with none is a single column, which is taken to be CSV.
func (p *preamble) candidates(text []byte) []separator {
	if p.declared != 0 {
		return []separator{p.declared}
	}
	var found []separator
	for _, s := range []byte(separators) {
		if bytes.IndexByte(text, s) >= 0 {
			found = append(found, separator(s))
		}
	}
	if found == nil {
		return []separator{','}
	}
	return found
}

// isColumnNumbers knows the header that pandas gives columns without names: an empty field above the index, then 0, 1, 2….
func isColumnNumbers(s separator, text []byte) bool {
	for column, field := range s.fields(text) {
		if column == 0 && len(field) > 0 || column > 0 && string(field) != strconv.Itoa(column-1) {
			return false
		}
	}
	return !s.isBlank(text)
}

// A fieldCount sorts a line's fields. Each count includes the next.
type fieldCount struct {
	filled, numberLike, numbers int
	startsWithNumber            bool
}

func countFields(s separator, text []byte) (c fieldCount) {
	for _, field := range s.fields(text) {
		if len(field) == 0 {
			continue
		}
		c.filled++
		if _, ok := parseNumber(field); ok {
			c.startsWithNumber = c.startsWithNumber || c.filled == 1
			c.numbers++
			c.numberLike++
		} else if numberLike().Match(field) || spreadsheetError.Match(field) {
			c.numberLike++
		}
	}
	return c
}

// header returns the last line, if there is one. A line that could be a row with a mistake in it
// is an error, unless a line of names follows it.
func (p *preamble) header(t table) (last line, err error) {
	s, width := t.separator, t.end-t.start
	for i, l := range slices.Backward(p.lines) {
		if i == len(p.lines)-1 {
			last = l
		}
		c, numbered := countFields(s, l.text), isColumnNumbers(s, l.text)
		if words := countFields(' ', l.text); width == 1 && (words.startsWithNumber || words.numbers > 0 && i > 0) {
			c = words // a number with its unit, or with a remark below a header
		}
		if numbered && t.start > 0 { // there is no index below the empty field
			return l, fmt.Errorf("line %d could be a row, or number the columns; start it with #, or remove the empty first column", l.number)
		}
		if numbered || c.numberLike == 0 && c.filled >= width-1 {
			break
		}
		if c.numberLike > 0 && c.filled == width || c.numbers >= width || c.startsWithNumber && s != ' ' {
			err = fmt.Errorf("%w; if that line is a header or a title, start it with #", firstText(s, l))
		}
	}
	return last, err
}

func firstText(s separator, l line) error {
	for column, field := range s.fields(l.text) {
		if _, ok := parseNumber(field); !ok {
			return notANumber(l.number, column, field)
		}
	}
	return fmt.Errorf("line %d is a header with no rows below it", l.number)
}

// noNumbers explains a file without a row, by the line that comes closest to being one.
func (p *preamble) noNumbers() error {
	if len(p.lines) == 0 {
		return errors.New("it is text with no numbers, only comments and empty lines")
	}
	const enough = 1 << 10 // bytes to judge a line by
	most, cause := 0, fmt.Errorf("line %d is %.60q", p.lines[0].number, p.lines[0].text)
	for _, l := range p.lines {
		for _, s := range p.candidates(l.text) {
			n := countFields(s, l.text[:min(len(l.text), enough)]).numberLike
			if n > most {
				most, cause = n, firstText(s, l)
			}
			if n > 0 {
				break
			}
		}
	}
	return fmt.Errorf("it is text with no row of only numbers: %w", cause)
}
