package arrayfile

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"gokernel/internal/dtype"
)

// loaded is an array in memory.
type loaded struct {
	DType dtype.DType
	Shape []int
	Data  []byte
}

func (a loaded) array() Array { return Array{a.DType, a.Shape, bytes.NewReader(a.Data)} }

// decodeAll decodes over dirty memory, as the allocator's is.
func decodeAll(s Stored, err error) (loaded, error) {
	if err != nil {
		return loaded{}, err
	}
	size, err := byteSize(s.DType.Size(), s.Shape)
	if err != nil || size > 1<<24 {
		return loaded{}, fmt.Errorf("the header passed with the shape %v", s.Shape)
	}
	data := aligned(size)
	for i := range data {
		data[i] = 0xa5
	}
	return loaded{s.DType, s.Shape, data}, s.Decode(data)
}

func decodeNamed(file []byte, name string) (loaded, error) {
	entries, err := list(source{bytes.NewReader(file), int64(len(file))})
	if err != nil {
		return loaded{}, err
	}
	return decodeAll(find(entries, name))
}

func decodeBytes(file []byte) (loaded, error) { return decodeNamed(file, "") }

func readFile(path, name string) (loaded, error) {
	f, err := Open(path, func() {})
	if err != nil {
		return loaded{}, err
	}
	defer f.Close()
	return decodeAll(f.Find(name))
}

func writeFile(path string, a loaded) error { return Write(path, a.array()) }

// pack lays out fixed-size values, or slices of them.
func pack(order binary.ByteOrder, values ...any) []byte {
	var b []byte
	for _, v := range values {
		var err error
		if b, err = binary.Append(b, order, v); err != nil {
			panic(err)
		}
	}
	return b
}

func array(t dtype.DType, shape []int, elements any) loaded {
	return loaded{t, shape, pack(le, elements)}
}

// values checks that a Bool is 0 or 1, and returns the elements in one type.
func values(t *testing.T, a loaded) []complex128 {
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

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantArray(t *testing.T, got, want loaded) {
	t.Helper()
	if got.DType != want.DType || !slices.Equal(got.Shape, want.Shape) || !bytes.Equal(got.Data, want.Data) {
		t.Errorf("got %v %v % .48x\nwant %v %v % .48x", got.DType, got.Shape, got.Data, want.DType, want.Shape, want.Data)
	}
}

func wantError(t *testing.T, err error, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if err == nil || !strings.Contains(err.Error(), phrase) {
			t.Errorf("got error %v, want one with %q", err, phrase)
		}
	}
}

// A goodFile holds the array want.
type goodFile struct {
	file []byte
	want loaded
}

// A badFile gives an error with the phrase want.
type badFile struct {
	file []byte
	want string
}

// checkFiles reads each file, and every prefix of the good ones, which must end with bytes that matter.
func checkFiles(t *testing.T, good map[string]goodFile, bad map[string]badFile) {
	for name, c := range good {
		t.Run(name, func(t *testing.T) {
			got, err := decodeBytes(c.file)
			must(t, err)
			wantArray(t, got, c.want)
			for n := range len(c.file) {
				_, err := decodeBytes(c.file[:n])
				if n < mat4HeaderSize || n == matHeaderSize && looksLikeMAT5(c.file) { // it may be of no format, or have no arrays
					wantError(t, err, "")
				} else {
					wantError(t, err, "truncated")
				}
			}
		})
	}
	for name, c := range bad {
		t.Run(name, func(t *testing.T) {
			_, err := decodeBytes(c.file)
			wantError(t, err, c.want)
		})
	}
}

// fuzzFiles requires that any file gives an error or a sound array.
func fuzzFiles(f *testing.F, good map[string]goodFile, bad map[string]badFile) {
	for _, c := range good {
		f.Add(c.file)
	}
	for _, c := range bad {
		f.Add(c.file)
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		entries, _ := list(source{bytes.NewReader(file), int64(len(file))})
		_ = inventory(entries)
		for _, e := range entries {
			if a, err := decodeAll(e.header()); err == nil {
				values(t, a)
			}
		}
	})
}
