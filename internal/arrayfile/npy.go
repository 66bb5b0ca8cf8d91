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

func readNPY(f source) (Array, error) {
	header, end, err := readNPYHeader(f)
	if err != nil {
		return Array{}, err
	}
	layout, err := parseNPYHeader(header)
	if err != nil {
		return Array{}, err
	}
	size, err := byteSize(layout.element.size, layout.shape)
	if err != nil {
		return Array{}, err
	}
	r, err := f.section(fmt.Sprint("an array of shape ", layout.shape), end, int64(size))
	if err != nil {
		return Array{}, err
	}
	return layout.read(r)
}

// readNPYHeader returns the header and the offset at which it ends.
func readNPYHeader(f source) (header string, end int64, err error) {
	prefix, err := f.bytes("the .npy header", 0, 12)
	if err != nil {
		return "", 0, err
	}
	var start, length int64
	switch major, minor := prefix[6], prefix[7]; major {
	case 1:
		start, length = 10, int64(le.Uint16(prefix[8:]))
	case 2, 3:
		start, length = 12, int64(le.Uint32(prefix[8:]))
	default:
		return "", 0, fmt.Errorf(".npy version %d.%d is not supported", major, minor)
	}
	if length > npyMaxHeader {
		return "", 0, fmt.Errorf("the .npy header claims to be %d bytes long", length)
	}
	b, err := f.bytes("the .npy header", start, length)
	return string(b), start + length, err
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
		return dense{}, errors.New("structured arrays are not supported; save each field as an array of its own")
	}
	descr, order, shape := npyDescr.FindStringSubmatch(header), npyOrder.FindStringSubmatch(header), npyShape.FindStringSubmatch(header)
	if descr == nil || order == nil || shape == nil {
		return dense{}, fmt.Errorf("the .npy header is malformed: %.120q", strings.TrimSpace(header))
	}
	e, err := parseNPYElement(descr[2])
	if err != nil {
		return dense{}, err
	}
	layout := dense{element: e, shape: []int{}, bigEndian: descr[1] == ">", columnMajor: order[1] == "True"}
	for _, digits := range npyDigits.FindAllString(shape[1], -1) {
		n, err := strconv.Atoi(digits)
		if err != nil {
			return dense{}, fmt.Errorf("the shape (%.120s) is impossible", shape[1])
		}
		layout.shape = append(layout.shape, n)
	}
	return layout, nil
}

var npyOtherKinds = map[byte]string{
	'O': "object (pickled)", 'S': "string", 'U': "string", 'M': "datetime", 'm': "timedelta", 'V': "void",
}

func parseNPYElement(code string) (element, error) {
	if kind, ok := npyOtherKinds[code[0]]; ok {
		return element{}, fmt.Errorf("%s arrays are not supported; save an array of numbers", kind)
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
	_, err := w.Write(a.Data)
	return err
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
