package arrayfile

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
)

// A .npy file is the magic, two version bytes, the header's length, the header and the elements.
// The header is a Python dictionary. npyio is not used because it has no float16.

const (
	npyMagic     = "\x93NUMPY"
	npyAlignment = 64      // of the elements in the file
	npyMaxHeader = 1 << 20 // far more than any plain array needs
)

func readNPY(f source) (Stored, error) {
	layout, start, err := readNPYHeader(f.reader())
	if err != nil {
		return Stored{}, err
	}
	r, err := f.section(fmt.Sprint("an array of shape ", layout.shape), start, layout.storedSize())
	if err != nil {
		return Stored{}, err
	}
	return Stored{layout.convert.to, layout.shape, func(dst []byte) error { return layout.decode(dst, r) }}, nil
}

// readNPYHeader consumes all that comes before the elements, and returns how many bytes that was.
func readNPYHeader(r io.Reader) (layout dense, consumed int64, err error) {
	next := func(n int) []byte {
		b := make([]byte, n)
		if err == nil {
			err = readFull(r, "the .npy header", b)
		}
		consumed += int64(n)
		return b
	}
	var length int
	switch prefix := next(8); {
	case err != nil:
	case string(prefix[:6]) != npyMagic:
		err = errors.New("the file is corrupt: a .npy header is missing")
	case prefix[6] == 1:
		length = int(le.Uint16(next(2)))
	case prefix[6] == 2 || prefix[6] == 3:
		length = int(le.Uint32(next(4)))
	default:
		err = fmt.Errorf(".npy version %d.%d is not supported", prefix[6], prefix[7])
	}
	if length > npyMaxHeader {
		return dense{}, 0, fmt.Errorf("the .npy header claims to be %d bytes long", length)
	}
	if header := next(length); err == nil {
		layout, err = parseNPYHeader(string(header))
	}
	return layout, consumed, err
}

var (
	npyStructured = regexp.MustCompile(`['"]descr['"]\s*:\s*[\[({]`)
	npyDescr      = regexp.MustCompile(`['"]descr['"]\s*:\s*['"]([<>|=]?)([^'"]+)['"]`)
	npyOrder      = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*(True|False)\b`)
	// Python 2 wrote an L after long integers.
	npyShape  = regexp.MustCompile(`['"]shape['"]\s*:\s*\(\s*((?:\d+L?\s*,\s*)*(?:\d+L?\s*)?)\)`)
	npyDigits = regexp.MustCompile(`\d+`)
)

func parseNPYHeader(header string) (dense, error) {
	if npyStructured.MatchString(header) {
		return dense{}, &notNumeric{"a structured array", "save each field as an array of its own"}
	}
	descr, order, shape := npyDescr.FindStringSubmatch(header), npyOrder.FindStringSubmatch(header), npyShape.FindStringSubmatch(header)
	if descr == nil || order == nil || shape == nil {
		return dense{}, fmt.Errorf("the .npy header is malformed: %.120q", strings.TrimSpace(header))
	}
	e, err := parseNPYElement(descr[2])
	if err != nil {
		return dense{}, err
	}
	layout := dense{element: e, convert: conversions[e], shape: []int{}, bigEndian: descr[1] == ">", columnMajor: order[1] == "True"}
	for _, digits := range npyDigits.FindAllString(shape[1], -1) {
		n, err := strconv.Atoi(digits)
		if err != nil {
			return dense{}, fmt.Errorf("the shape (%.120s) is impossible", shape[1])
		}
		layout.shape = append(layout.shape, n)
	}
	_, err = byteSize(layout.convert.to.Size(), layout.shape)
	return layout, err
}

var npyOtherKinds = map[byte]string{
	'O': "pickled objects", 'S': "strings", 'U': "strings", 'M': "dates", 'm': "durations", 'V': "raw bytes",
}

func parseNPYElement(code string) (element, error) {
	if kind, ok := npyOtherKinds[code[0]]; ok {
		return element{}, &notNumeric{"an array of " + kind, "save an array of numbers"}
	}
	size, err := strconv.Atoi(code[1:])
	e := element{code[0], size}
	if _, ok := conversions[e]; err != nil || !ok {
		return element{}, fmt.Errorf("the NumPy type %.20q is not supported", code)
	}
	return e, nil
}

func writeNPY(w io.Writer, a Array) error {
	if _, err := w.Write(npyHeader(a)); err != nil {
		return err
	}
	return a.copyData(w)
}

// npyHeader is all that comes before the elements, in version 1, which has room for maxAxes.
func npyHeader(a Array) []byte {
	e, order := elementOf(a.DType), '<'
	if e.size == 1 {
		order = '|'
	}
	shape := strings.ReplaceAll(strings.Trim(fmt.Sprint(a.Shape), "[]"), " ", ", ")
	if len(a.Shape) == 1 {
		shape += ","
	}
	header := fmt.Sprintf("{'descr': '%c%c%d', 'fortran_order': False, 'shape': (%s), }", order, e.kind, e.size, shape)

	prefix := []byte(npyMagic + "\x01\x00")
	unpadded := len(prefix) + 2 + len(header) + 1
	header += strings.Repeat(" ", ceilDiv(unpadded, npyAlignment)*npyAlignment-unpadded) + "\n"
	return append(le.AppendUint16(prefix, uint16(len(header))), header...)
}
