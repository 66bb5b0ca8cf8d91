// Package filetest builds and checks files for the tests of each format.
package filetest

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"gokernel/internal/dtype"
	"gokernel/internal/files/format"
	"gokernel/internal/files/raw"
)

// Loaded is an array in memory.
type Loaded struct {
	DType dtype.DType
	Shape []int
	Data  []byte
}

// Array returns a in the form that writers take.
func (a Loaded) Array() format.Array {
	return format.Array{DType: a.DType, Shape: a.Shape, Data: bytes.NewReader(a.Data)}
}

// DecodeStored decodes over dirty memory, as the allocator's is.
func DecodeStored(s format.Stored, err error) (Loaded, error) {
	if err != nil {
		return Loaded{}, err
	}
	size, err := format.ByteSize(s.DType.Size(), s.Shape)
	if err != nil || size > 1<<24 {
		return Loaded{}, fmt.Errorf("the header passed with the shape %v", s.Shape)
	}
	data := raw.Aligned(size)
	for i := range data {
		data[i] = 0xa5
	}
	return Loaded{DType: s.DType, Shape: s.Shape, Data: data}, s.Decode(data)
}

func list(f format.Format, file []byte) ([]format.Entry, error) {
	return format.List(format.Source{ReaderAt: bytes.NewReader(file), Size: int64(len(file)), Poll: func() {}}, f)
}

// Decode reads the named array of a file in format f.
func Decode(f format.Format, file []byte, name string) (Loaded, error) {
	entries, err := list(f, file)
	if err != nil {
		return Loaded{}, err
	}
	return DecodeStored(format.Find(entries, name))
}

// Values checks that a Bool is 0 or 1, and returns the elements in one type.
func Values(t *testing.T, a Loaded) []complex128 {
	t.Helper()
	if a.DType == dtype.Bool && len(a.Data) > 0 && slices.Max(a.Data) > 1 {
		t.Fatalf("a Bool is %d", slices.Max(a.Data))
	}
	all := make([]complex128, len(a.Data)/a.DType.Size())
	for i := range all {
		all[i] = loaders[a.DType](unsafe.Pointer(&a.Data[i*a.DType.Size()]))
	}
	return all
}

var loaders = map[dtype.DType]func(unsafe.Pointer) complex128{
	dtype.Bool: load[uint8], dtype.Uint8: load[uint8], dtype.Int16: load[int16], dtype.Uint16: load[uint16],
	dtype.Int32: load[int32], dtype.Int64: load[int64], dtype.Float32: load[float32], dtype.Float64: load[float64],
	dtype.Complex64:  func(p unsafe.Pointer) complex128 { return complex128(*(*complex64)(p)) },
	dtype.Complex128: func(p unsafe.Pointer) complex128 { return *(*complex128)(p) },
}

func load[T uint8 | int16 | uint16 | int32 | int64 | float32 | float64](p unsafe.Pointer) complex128 {
	return complex(float64(*(*T)(p)), 0)
}

// Must ends the test at an error.
func Must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// WantArray compares types, shapes and bytes.
func WantArray(t *testing.T, got, want Loaded) {
	t.Helper()
	if got.DType != want.DType || !slices.Equal(got.Shape, want.Shape) || !bytes.Equal(got.Data, want.Data) {
		t.Errorf("got %v %v % .48x\nwant %v %v % .48x", got.DType, got.Shape, got.Data, want.DType, want.Shape, want.Data)
	}
}

// WantError requires an error that contains every phrase.
func WantError(t *testing.T, err error, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if err == nil || !strings.Contains(err.Error(), phrase) {
			t.Errorf("got error %v, want one with %q", err, phrase)
		}
	}
}

// Good is a file that holds the array Want. It is an alias so that vet accepts literals without keys.
type Good = struct {
	File []byte
	Want Loaded
}

// Bad is a file whose error contains Want.
type Bad = struct {
	File []byte
	Want string
}

// Check reads each file, and parts and every prefix of the good ones, which must end with bytes that matter.
func Check(t *testing.T, f format.Format, good map[string]Good, bad map[string]Bad) {
	for name, c := range good {
		t.Run(name, func(t *testing.T) {
			got, err := Decode(f, c.File, "")
			Must(t, err)
			WantArray(t, got, c.Want)
			entries, _ := list(f, c.File)
			describe := func() (format.Stored, error) { return format.Find(entries, "") }
			if s, _ := describe(); s.DecodePart != nil && len(c.Want.Data) > 0 {
				CheckParts(t, describe, c.Want)
			}
			for n := range len(c.File) {
				_, err := Decode(f, c.File[:n], "")
				// A MAT v4 file is not recognised from under 20 bytes, and the 128 of a v5 header are a file with no arrays.
				if n < 20 || n == 128 && bytes.HasPrefix(c.File, []byte("MATLAB")) {
					WantError(t, err, "")
				} else {
					WantError(t, err, "truncated")
				}
			}
		})
	}
	for name, c := range bad {
		t.Run(name, func(t *testing.T) {
			_, err := Decode(f, c.File, "")
			WantError(t, err, c.Want)
		})
	}
}

// Fuzz requires that any file gives an error or a sound array.
func Fuzz(fuzzer *testing.F, f format.Format, good map[string]Good, bad map[string]Bad) {
	for _, c := range good {
		fuzzer.Add(c.File)
	}
	for _, c := range bad {
		fuzzer.Add(c.File)
	}
	fuzzer.Fuzz(func(t *testing.T, file []byte) {
		entries, _ := list(f, file)
		_, _ = format.Find(entries, "absent") // its error describes every entry
		all, _ := format.Expand(entries)
		for _, e := range all {
			if a, err := DecodeStored(format.Find(entries, e.Name)); err == nil {
				Values(t, a)
				if s, _ := format.Find(entries, e.Name); s.DecodePart != nil && len(a.Data) > 0 && len(a.Data) < 1<<12 {
					CheckParts(t, func() (format.Stored, error) { return format.Find(entries, e.Name) }, a)
				}
			}
		}
	})
}
