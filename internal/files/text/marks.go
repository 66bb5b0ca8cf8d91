package text

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
)

// marks notes how a table's numbers use commas and points, each of which can be a decimal mark or not.
type marks struct {
	fields       int
	point, comma example // the first number with each
	decimalComma bool    // some comma cannot be between thousands
	decimalPoint bool    // nor some point

	// Integers with points between thousands read as fractions. But a program that pads those with
	// zeros would also give the integers in their column a point.
	padded example
	kinds  []columnKinds

	// A column of numbers with decimal commas reads as two columns of integers.
	paired   bool    // there is a second column
	notSplit bool    // some field shows that this table is not such a one
	fraction example // a second column that an integer would not be written as

	length                  int  // of the second column's latest field
	lengthsDiffer, lastZero bool // of any of its fields
}

type columnKinds struct{ integer, point bool }

type example struct {
	line int
	text string
}

var (
	thousands = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}[,.]\d{3}$`)
	// A fraction's digits, and the exponent that may follow.
	fractionDigits = regexp.MustCompile(`^\d+[eE][-+]?\d+$`)
)

func (m *marks) add(line, column int, field []byte) {
	m.fields++
	if !m.decimalPoint {
		m.addPoint(line, column, field)
	}
	if !m.decimalComma && bytes.IndexByte(field, ',') >= 0 {
		if m.comma.line == 0 {
			m.comma = example{line, string(field)}
		}
		m.decimalComma = !thousands.Match(field)
	}
	if m.notSplit {
		return
	}
	switch whole := isInteger(field); {
	case column == 0 && whole:
	case column != 1 || !isDigit(field[0]) || !whole && !fractionDigits.Match(field):
		m.notSplit = true
	case m.fraction.line == 0 && len(field) > 1 && (field[0] == '0' || !whole && bytes.IndexByte(field, 'E') >= 0):
		m.fraction = example{line, string(field)}
	}
	if column == 1 {
		m.lengthsDiffer = m.lengthsDiffer || m.paired && len(field) != m.length
		m.lastZero = m.lastZero || field[len(field)-1] == '0'
		m.paired, m.length = true, len(field)
	}
}

func (m *marks) addPoint(line, column int, field []byte) {
	for len(m.kinds) <= column {
		m.kinds = append(m.kinds, columnKinds{})
	}
	if bytes.IndexByte(field, '.') < 0 {
		m.kinds[column].integer = m.kinds[column].integer || isInteger(field)
		return
	}
	if m.point.line == 0 {
		m.point = example{line, string(field)}
	}
	if m.padded.line == 0 && field[len(field)-1] == '0' {
		m.padded = example{line, string(field)}
	}
	m.kinds[column].point, m.decimalPoint = true, !thousands.Match(field)
}

const declare = "add a first line sep=, for two columns, or sep=; for one"

// mayBeSplit reports whether the commas so far could all be decimal marks.
func (m *marks) mayBeSplit(s separator, declared bool) bool {
	return s == ',' && !declared && !m.notSplit && m.paired
}

// couldBeFractions is false of a second column that a spreadsheet would not write, since it either
// gives all fractions one length or drops their last zeros.
func (m *marks) couldBeFractions() bool { return !m.lengthsDiffer || !m.lastZero }

// check refuses a table that could mean two things.
func (m *marks) check(s separator, declared bool, header line) error {
	switch {
	case m.comma.line != 0 && m.point.line != 0:
		return fmt.Errorf("line %d has %q and line %d has %q, so a comma or a point may be between thousands; save it with one decimal mark and no thousands separator",
			m.comma.line, m.comma.text, m.point.line, m.point.text)
	case m.comma.line != 0 && !m.decimalComma && s != ';':
		return fmt.Errorf("line %d: the comma in %q could be a decimal mark or be between thousands; save it with decimal points and no thousands separator",
			m.comma.line, m.comma.text)
	case m.padded.line != 0 && !m.decimalPoint && (s == ';' || s == '\t') && slices.Contains(m.kinds, columnKinds{true, true}):
		return fmt.Errorf("line %d: the point in %q could be a decimal mark or be between thousands; save it with commas between the columns and no thousands separator",
			m.padded.line, m.padded.text)
	case !m.mayBeSplit(s, declared):
	case m.fraction.line != 0:
		return fmt.Errorf("line %d: %q could be a second column, or follow a decimal comma; %s", m.fraction.line, m.fraction.text, declare)
	case header.number != 0 && bytes.IndexByte(header.text, ',') < 0:
		return fmt.Errorf("line %d could name one column of numbers with decimal commas, or be the title of two; %s", header.number, declare)
	}
	return nil
}
