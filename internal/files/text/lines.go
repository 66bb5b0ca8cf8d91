package text

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"gokernel/internal/files/format"
	"gokernel/internal/units"
)

const (
	maxLine   = 256 * units.MiB
	endOfFile = 0x1a // as DOS programs mark it
)

// decoded follows a byte order mark. Without one, the bytes pass as they are, since numbers are the same in any code page.
func decoded(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// eachLine visits the lines, which are numbered from 1, with any comment cut off. They may end in LF, CRLF or CR.
func eachLine(f format.Source, visit func(number int, line []byte) error) error {
	scanner := bufio.NewScanner(decoded(bufio.NewReaderSize(f.Reader(), 1<<16)))
	scanner.Buffer(nil, maxLine)
	searched := 0 // of a line that is still arriving
	scanner.Split(func(data []byte, atEOF bool) (advance int, line []byte, err error) {
		rest := data[searched:]
		if i := bytes.IndexByte(rest, '\n'); i >= 0 {
			rest = rest[:i]
		}
		if i := bytes.IndexByte(rest, '\r'); i >= 0 {
			rest = rest[:i]
		}
		end := searched + len(rest)
		if searched = end; len(data) == 0 || !atEOF && end >= len(data)-1 { // a CR may be half of a CRLF
			if n := len(data); n&(n-1) == 0 { // the buffer may be about to double
				err = format.CheckMemory(2 * int64(n))
			}
			return 0, nil, err
		}
		searched = 0
		if bytes.HasPrefix(data[end:], []byte("\r\n")) {
			return end + 2, data[:end], nil
		}
		return min(end+1, len(data)), data[:end], nil
	})
	number := 1
	for ; scanner.Scan(); number++ {
		if err := visit(number, withoutComment(scanner.Bytes())); err != nil {
			return err
		}
	}
	if errors.Is(scanner.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("line %d is longer than the limit of %s", number, units.Format(maxLine))
	}
	return scanner.Err()
}

// spreadsheetError is what a cell shows in place of a number, as in #DIV/0!. It must not pass for a comment.
var spreadsheetError = regexp.MustCompile(`^#([A-Z/0-9]+[!?]|N/A|NV)([,;"\s]|$)`)

// withoutComment empties a line that starts with # or %, and cuts one at a # that follows a space.
func withoutComment(line []byte) []byte {
	if string(line) == `""` { // pandas' NaN in a single column, which is no empty row
		return []byte("nan")
	}
	for i := 0; ; i++ {
		found := bytes.IndexByte(line[i:], '#')
		if found < 0 {
			break
		}
		if i += found; (i == 0 || isSpace(line[i-1]) || i == 1 && line[0] == '"') && !spreadsheetError.Match(line[i:]) {
			line = line[:i]
			break
		}
	}
	if start := bytes.TrimLeft(line, " \t\""); len(start) == 0 || start[0] == '%' || len(start) == 1 && start[0] == endOfFile {
		return nil
	}
	return line
}

func isSpace(b byte) bool { return b == ' ' || b == '\t' }

// A separator is what is between fields. A space stands for any run of spaces and tabs.
type separator byte

// separators are in order of preference, where a line has as many numbers with either.
const separators = ";\t|, "

// fields gives each of a line's fields, without the spaces or the quotes around it.
func (s separator) fields(line []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		for column, rest := 0, line; ; column++ {
			if s == ' ' {
				if rest = bytes.TrimLeft(rest, " \t"); len(rest) == 0 {
					return
				}
			}
			end := s.fieldEnd(rest)
			field := bytes.TrimSpace(rest[:end])
			if len(field) >= 2 && field[0] == '"' && field[len(field)-1] == '"' {
				field = bytes.TrimSpace(field[1 : len(field)-1])
			}
			if !yield(column, field) || end == len(rest) {
				return
			}
			rest = rest[end+1:]
		}
	}
}

func (s separator) fieldEnd(line []byte) int {
	quoted := false
	for i, b := range line {
		if b == '"' {
			quoted = !quoted
		} else if (b == byte(s) || b == '\t' && s == ' ') && !quoted {
			return i
		}
	}
	return len(line)
}

// isBlank is also true of a spreadsheet's empty row, which is only separators.
func (s separator) isBlank(line []byte) bool {
	for _, field := range s.fields(line) {
		if len(field) > 0 {
			return false
		}
	}
	return true
}
