// Package npy reads and writes NumPy's .npy and .npz files.
//
// A .npy file is the magic number, two version bytes, the header's length, the header and the elements.
// The header is a Python dictionary. npyio is not used because it has no float16.
package npy

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"gokernel/internal/files/format"
	"gokernel/internal/files/raw"
)

var le = binary.LittleEndian

const (
	magic         = "\x93NUMPY"
	alignment     = 64      // of the elements in the file
	maxHeaderSize = 1 << 20 // far more than any plain array needs
)

// Format implements [format.Writer].
type Format struct{}

// Name implements [format.Format].
func (Format) Name() string { return ".npy" }

// Match implements [format.Format].
func (Format) Match(head []byte) format.Match { return format.MatchMagic(head, magic) }

// List implements [format.Format].
func (Format) List(f format.Source) ([]format.Entry, error) { return format.Single(f, describe), nil }

func describe(f format.Source) (format.Stored, error) {
	layout, start, err := ReadHeader(f.Reader())
	if err != nil {
		return format.Stored{}, err
	}
	r, err := f.Section(fmt.Sprint("an array of shape ", layout.Shape), start, layout.StoredSize())
	if err != nil {
		return format.Stored{}, err
	}
	return format.Stored{
		DType: layout.Convert.To, Shape: layout.Shape,
		Decode:     func(dst []byte) error { return layout.Decode(dst, r) },
		DecodePart: func(part []format.Span, dst []byte) error { return layout.Strided().ReadPart(dst, r, part) },
	}, nil
}

// ReadHeader consumes all that comes before the elements, and returns how many bytes that was.
func ReadHeader(r io.Reader) (layout raw.Dense, consumed int64, err error) {
	next := func(n int) []byte {
		b := make([]byte, n)
		if err == nil {
			err = format.ReadFull(r, "the .npy header", b)
		}
		consumed += int64(n)
		return b
	}
	var length int
	prefix := next(8)
	switch {
	case err != nil:
	case string(prefix[:6]) != magic:
		err = errors.New("the file is corrupt: a .npy header is missing")
	case prefix[6] == 1:
		length = int(le.Uint16(next(2)))
	case prefix[6] == 2 || prefix[6] == 3:
		length = int(le.Uint32(next(4)))
	default:
		err = fmt.Errorf(".npy version %d.%d is not supported", prefix[6], prefix[7])
	}
	if length > maxHeaderSize {
		return raw.Dense{}, 0, fmt.Errorf("the .npy header claims to be %d bytes long", length)
	}
	header := next(length)
	if err == nil {
		layout, err = parseHeader(string(header))
	}
	return layout, consumed, err
}

var (
	structuredPattern = regexp.MustCompile(`['"]descr['"]\s*:\s*[\[({]`)
	descrPattern      = regexp.MustCompile(`['"]descr['"]\s*:\s*['"]([<>|=]?)([^'"]+)['"]`)
	orderPattern      = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*(True|False)\b`)
	// Python 2 wrote an L after long integers.
	shapePattern  = regexp.MustCompile(`['"]shape['"]\s*:\s*\(\s*((?:\d+L?\s*,\s*)*(?:\d+L?\s*)?)\)`)
	digitsPattern = regexp.MustCompile(`\d+`)
)

func parseHeader(header string) (raw.Dense, error) {
	if structuredPattern.MatchString(header) {
		return raw.Dense{}, &format.NotNumericError{What: "a structured array", Advice: "save each field as an array of its own"}
	}
	descr, order, shape := descrPattern.FindStringSubmatch(header), orderPattern.FindStringSubmatch(header), shapePattern.FindStringSubmatch(header)
	if descr == nil || order == nil || shape == nil {
		return raw.Dense{}, fmt.Errorf("the .npy header is malformed: %.120q", strings.TrimSpace(header))
	}
	e, err := parseElement(descr[2])
	if err != nil {
		return raw.Dense{}, err
	}
	layout := raw.Dense{Element: e, Convert: raw.Conversions[e], Shape: []int{}, BigEndian: descr[1] == ">", ColumnMajor: order[1] == "True"}
	for _, digits := range digitsPattern.FindAllString(shape[1], -1) {
		n, err := strconv.Atoi(digits)
		if err != nil {
			return raw.Dense{}, fmt.Errorf("the shape (%.120s) is impossible", shape[1])
		}
		layout.Shape = append(layout.Shape, n)
	}
	_, err = format.ByteSize(layout.Convert.To.Size(), layout.Shape)
	return layout, err
}

var nonNumericKinds = map[byte]string{
	'O': "pickled objects", 'S': "strings", 'U': "strings", 'M': "dates", 'm': "durations", 'V': "raw bytes",
}

func parseElement(code string) (raw.Element, error) {
	if kind, ok := nonNumericKinds[code[0]]; ok {
		return raw.Element{}, &format.NotNumericError{What: "an array of " + kind, Advice: "save an array of numbers"}
	}
	size, err := strconv.Atoi(code[1:])
	e := raw.Element{Kind: code[0], Size: size}
	if _, ok := raw.Conversions[e]; err != nil || !ok {
		return raw.Element{}, fmt.Errorf("the NumPy type %.20q is not supported", code)
	}
	return e, nil
}

// Extensions implements [format.Writer].
func (Format) Extensions() []string { return []string{".npy"} }

// Write implements [format.Writer].
func (Format) Write(w io.Writer, a format.Array) error {
	if _, err := w.Write(Header(raw.ElementOf(a.DType), a.Shape)); err != nil {
		return err
	}
	return a.CopyData(w)
}

// Header is all that comes before the elements, in version 1, which has room for maxAxes.
func Header(e raw.Element, lengths []int) []byte {
	order := '<'
	if e.Size == 1 {
		order = '|'
	}
	shape := strings.ReplaceAll(strings.Trim(fmt.Sprint(lengths), "[]"), " ", ", ")
	if len(lengths) == 1 {
		shape += ","
	}
	header := fmt.Sprintf("{'descr': '%c%c%d', 'fortran_order': False, 'shape': (%s), }", order, e.Kind, e.Size, shape)

	prefix := []byte(magic + "\x01\x00")
	unpadded := len(prefix) + 2 + len(header) + 1
	header += strings.Repeat(" ", raw.CeilDiv(unpadded, alignment)*alignment-unpadded) + "\n"
	return append(le.AppendUint16(prefix, uint16(len(header))), header...)
}
