// Package safetensors reads and writes .safetensors files.
//
// A file is the header's length in 8 bytes, the header, and the arrays' elements, which are row-major and
// little-endian. The header is a JSON object that gives each array's type, shape and range of bytes.
// The ranges must cover the rest of the file exactly.
package safetensors

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"gokernel/internal/files/format"
	"gokernel/internal/files/raw"
)

const (
	lengthSize    = 8
	maxHeaderSize = 100_000_000 // the format's own limit
	metadataName  = "__metadata__"
)

var types = map[string]raw.Type{
	"BOOL": raw.TypeOf('b', 1), "U8": raw.TypeOf('u', 1), "U16": raw.TypeOf('u', 2), "U32": raw.TypeOf('u', 4), "U64": raw.TypeOf('u', 8),
	"I8": raw.TypeOf('i', 1), "I16": raw.TypeOf('i', 2), "I32": raw.TypeOf('i', 4), "I64": raw.TypeOf('i', 8),
	"F16": raw.TypeOf('f', 2), "F32": raw.TypeOf('f', 4), "F64": raw.TypeOf('f', 8), "C64": raw.TypeOf('c', 8),
	"BF16": raw.BFloat16, "F8_E5M2": raw.Float8E5M2, "F8_E4M3": raw.Float8E4M3FN,
}

// A record is an array in the header. Its offsets count from the header's end.
type record struct {
	name    string
	DType   string  `json:"dtype"`
	Shape   []int   `json:"shape"`
	Offsets []int64 `json:"data_offsets"`
}

// Format implements [format.ArchiveWriter].
type Format struct{}

// Name implements [format.Format].
func (Format) Name() string { return "safetensors" }

// Match implements [format.Format]. There is no magic number, so it looks for a length and the start of a JSON object.
func (Format) Match(head []byte) format.Match {
	if len(head) < lengthSize+2 || head[lengthSize] != '{' || !strings.ContainsRune("\"} \t\r\n", rune(head[lengthSize+1])) {
		return format.NoMatch
	}
	length := head[:lengthSize]
	switch {
	case binary.LittleEndian.Uint64(length) <= maxHeaderSize:
		return format.Certain
	case bytes.IndexByte(length, 0) >= 0 || bytes.IndexByte(length, 0xff) >= 0: // it is not text
		return format.Plausible
	}
	return format.NoMatch
}

// List implements [format.Format].
func (Format) List(f format.Source) ([]format.Entry, error) {
	header, err := headerOf(f)
	if err != nil {
		return nil, err
	}
	records, err := parseHeader(header)
	if err != nil {
		return nil, err
	}
	start := lengthSize + header.Size()
	if err := checkRanges(records, f.Size-start); err != nil {
		return nil, err
	}
	entries := make([]format.Entry, len(records))
	for i, r := range records {
		entries[i] = format.Entry{Name: r.name, Describe: func() (format.Stored, error) { return r.describe(f, start) }}
	}
	return entries, nil
}

func headerOf(f format.Source) (*io.SectionReader, error) {
	b, err := f.Bytes("the header's length", 0, lengthSize)
	if err != nil {
		return nil, err
	}
	length := binary.LittleEndian.Uint64(b)
	if length > maxHeaderSize {
		return nil, fmt.Errorf("the file is corrupt: its safetensors header claims to be %d bytes long, and the limit is %d", length, maxHeaderSize)
	}
	header, err := f.Section("the safetensors header", lengthSize, int64(length))
	if err != nil {
		return nil, err
	}
	return header, format.CheckMemory(16 * int64(length)) // two bytes of a shape become an int, in a slice that grows
}

// parseHeader goes key by key, to keep their order and to see a repeated one.
func parseHeader(header io.Reader) (records []record, err error) {
	const what = "the safetensors header"
	decoder, seen := json.NewDecoder(header), map[string]bool{}
	_, err = decoder.Token() // the brace that Match saw
	for err == nil && decoder.More() {
		var key json.Token
		key, err = decoder.Token()
		name, isName := key.(string)
		switch {
		case !isName: // only after an error
		case seen[name]:
			return nil, fmt.Errorf("the file is corrupt: two arrays are named %.200q", name)
		case name == metadataName:
			err = decoder.Decode(new(json.RawMessage))
		default:
			r := record{name: name}
			err = decoder.Decode(&r)
			if err == nil && (r.DType == "" || r.Shape == nil || len(r.Offsets) != 2) {
				return nil, fmt.Errorf("the file is corrupt: the array %.200q lacks a dtype, a shape or two offsets", name)
			}
			records = append(records, r)
		}
		seen[name] = true
	}
	if err == nil {
		_, err = decoder.Token()
	}
	if err != nil {
		return nil, format.DecodeError(what, err)
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return nil, format.DecodeError(what, cmp.Or(err, errors.New("it goes on after its end")))
	}
	return records, nil
}

// checkRanges requires the arrays to cover size bytes, with no gap and no overlap.
func checkRanges(records []record, size int64) error {
	var end int64
	for _, r := range slices.SortedFunc(slices.Values(records), func(a, b record) int { return slices.Compare(a.Offsets, b.Offsets) }) {
		if r.Offsets[0] != end || r.Offsets[1] < end {
			return fmt.Errorf("the file is corrupt: the array %.200q has the offsets %v, and those before it end at %d", r.name, r.Offsets, end)
		}
		end = r.Offsets[1]
	}
	if end != size {
		return fmt.Errorf("the file is truncated or corrupt: its arrays need %d bytes, but it has %d for them", end, size)
	}
	return nil
}

func (r record) describe(f format.Source, start int64) (format.Stored, error) {
	t, known := types[r.DType]
	if !known {
		return format.Stored{}, fmt.Errorf("the safetensors type %.20q is not supported", r.DType)
	}
	if _, err := format.ByteSize(t.Convert.To.Size(), r.Shape); err != nil {
		return format.Stored{}, err
	}
	dense, size := raw.Dense{Element: t.Element, Convert: t.Convert, Shape: r.Shape}, r.Offsets[1]-r.Offsets[0]
	if dense.StoredSize() != size {
		return format.Stored{}, fmt.Errorf("the file is corrupt: %s%v needs %d bytes, but has %d", r.DType, r.Shape, dense.StoredSize(), size)
	}
	data := io.NewSectionReader(f, start+r.Offsets[0], size)
	return format.Stored{
		DType: t.Convert.To, Shape: r.Shape,
		Decode:     func(dst []byte) error { return dense.Decode(dst, data) },
		DecodePart: func(part []format.Span, dst []byte) error { return dense.Strided().ReadPart(dst, data, part) },
	}, nil
}
