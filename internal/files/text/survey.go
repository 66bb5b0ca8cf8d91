package text

import (
	"cmp"
	"fmt"
	"math"

	"gokernel/internal/dtype"
	"gokernel/internal/files/format"
)

// A surveyor goes through a file once, and notes all that decides its table.
type surveyor struct {
	table
	preamble preamble
	marks    marks

	widest, narrowest       lineWidth // the most fields up to a last number, and the fewest fields
	anyComplex, anyFraction bool
	anyInexact              bool // an integer that a Float64 would round
}

type lineWidth struct{ line, fields int }

func survey(f format.Source) (table, error) {
	s := &surveyor{table: table{start: math.MaxInt}, narrowest: lineWidth{fields: math.MaxInt}}
	err := eachLine(f, func(number int, line []byte) (err error) {
		if len(line) == 0 {
			return nil
		}
		if s.firstLine == 0 {
			if s.separator, err = s.preamble.add(number, line); s.separator == 0 {
				return err
			}
			s.firstLine = number
		}
		if s.separator.isBlank(line) {
			return nil
		}
		return s.addRow(number, line)
	})
	if err != nil {
		return table{}, err
	}
	if s.rows == 0 {
		return table{}, s.preamble.noNumbers()
	}
	s.end = s.widest.fields
	header, err := s.preamble.header(s.table)
	if err := cmp.Or(err, s.marks.check(s.separator, s.preamble.declared != 0, header)); err != nil {
		return table{}, err
	}
	s.keepNamedColumns(header)
	s.mayBeSplit = header.number == 0 && s.marks.mayBeSplit(s.separator, s.preamble.declared != 0) && s.marks.couldBeFractions()

	s.dtype = dtype.Float64
	if s.anyComplex {
		s.dtype = dtype.Complex128
	} else if s.anyInexact && !s.anyFraction && s.end-s.start == s.marks.fields/s.rows {
		s.dtype = dtype.Int64
	}
	return s.table, nil
}

func (s *surveyor) addRow(number int, line []byte) error {
	fields, filled := 0, 0
	for column, field := range s.separator.fields(line) {
		if fields++; len(field) == 0 {
			continue
		}
		n, ok := parseNumber(field)
		if !ok {
			return notANumber(number, column, field)
		}
		s.start, filled = min(s.start, column), fields
		s.anyComplex, s.anyFraction = s.anyComplex || n.isComplex, s.anyFraction || !n.isInteger
		s.anyInexact = s.anyInexact || n.isInteger && !n.exact()
		s.marks.add(number, column, field)
	}
	if filled > s.widest.fields {
		s.widest = lineWidth{number, filled}
	}
	if fields < s.narrowest.fields {
		s.narrowest = lineWidth{number, fields}
	}
	if s.narrowest.fields < s.widest.fields {
		this, other := s.widest, s.narrowest
		if other.line == number {
			this, other = other, this
		}
		advice := "start a line with # if it is not part of the table"
		if s.marks.mayBeSplit(s.separator, s.preamble.declared != 0) {
			advice += ", or add a first line sep=; if this is one column with decimal commas"
		}
		return fmt.Errorf("line %d has %s, but line %d has %d; %s", this.line, columns(this.fields), other.line, other.fields, advice)
	}
	s.rows++
	return nil
}

// keepNamedColumns widens the table to the empty columns that have a name, as pandas writes one of NaN.
func (s *surveyor) keepNamedColumns(header line) {
	if count := countFields(s.separator, header.text); s.separator == ' ' || count.filled < s.end-s.start {
		return // it is a title
	}
	for column, name := range s.separator.fields(header.text) {
		if len(name) > 0 && column < s.narrowest.fields {
			s.start, s.end = min(s.start, column), max(s.end, column+1)
		}
	}
}

func notANumber(number, column int, field []byte) error {
	return fmt.Errorf("line %d, column %d: %.40q is not a number", number, column+1, field)
}

func columns(n int) string {
	if n == 1 {
		return "1 column"
	}
	return fmt.Sprint(n, " columns")
}
