package mat

import (
	"bytes"
	"io"
	"math"
	"slices"
	"strings"
	"testing"

	"gokernel/internal/dtype"
	"gokernel/internal/files/filetest"
	"gokernel/internal/files/format"
)

// structure has a field for each letter.
func (m matBuilder) structure(name string, shape []int32, letters string, values ...[]byte) []byte {
	var names []byte
	for _, letter := range []byte(letters) {
		names = append(names, letter, 0, 0)
	}
	return m.variable(name, structClass, shape, m.field(5, int32(3)), m.field(1, names), slices.Concat(values...))
}

func unnamed(x float64) []byte { return intel.variable("", doubleClass, single1x1, intel.field(9, x)) }

var (
	unset = intel.field(variableField, []byte{})
	nest  = intel.structure("s", []int32{2, 1}, "ab",
		unnamed(1), unset, intel.variable("", cellClass, []int32{1, 2}, intel.structure("", single1x1, ""), unnamed(2)), unnamed(3))
)

func TestMembersLoadInAnyOrder(t *testing.T) {
	for _, file := range [][]byte{intel.file(nest), intel.file(intel.compressed(filetest.Deflated(nest)))} {
		entries, err := Format{}.List(format.Source{ReaderAt: bytes.NewReader(file), Size: int64(len(file)), Poll: func() {}})
		filetest.Must(t, err)
		for _, n := range []int{0, 1, 2, 2, 0, 2, 1} {
			got, err := filetest.DecodeStored(format.Find(entries, []string{"s(1).a", "s(2).a{2}", "s(2,1).b"}[n]))
			filetest.Must(t, err)
			filetest.WantArray(t, got, filetest.ArrayOf(dtype.Float64, []int{1, 1}, float64(n+1)))
		}
		got, err := filetest.DecodeStored(format.Find(entries, "s(1).b"))
		filetest.Must(t, err)
		filetest.WantArray(t, got, filetest.Loaded{DType: dtype.Float64, Shape: []int{0, 0}})
	}
}

func TestDamagedContainersSpareTheirNeighbours(t *testing.T) {
	deep := unset
	for range 300 {
		deep = intel.variable("", cellClass, single1x1, deep)
	}
	cell := func(n int32, values ...[]byte) []byte {
		return intel.variable("c", cellClass, []int32{n, 1}, values...)
	}
	understated := unnamed(1)
	understated[4] -= 24
	for want, variable := range map[string][]byte{
		"[2147483647 1] has only": cell(math.MaxInt32, unnamed(1)),
		"ends too soon":           cell(2, unnamed(1)),
		"impossible":              cell(-1),
		"where a value should":    cell(1, intel.field(9, 7.0)),
		"longer than it claims":   cell(1, understated),
		"over 256 deep":           cell(1, deep),
		"malformed":               intel.variable("c", structClass, single1x1, intel.field(5, int32(0)), intel.field(1, []byte("a"))),
		"checksum":                filetest.WithLastByteChanged(intel.compressed(filetest.Deflated(cell(1, unnamed(1))))),
		"too many":                intel.compressed(filetest.Deflated(cell(1<<20+1, bytes.Repeat(unset, 1<<20+1)))),
	} {
		file := intel.file(variable, seven)
		_, err := filetest.Decode(Format{}, file, map[bool]string{false: "c{1}", true: "c.a"}[want == "malformed"])
		filetest.WantError(t, err, want)
		got, err := filetest.Decode(Format{}, file, "x")
		filetest.Must(t, err)
		filetest.WantArray(t, got, loadedSeven)
	}
}

func TestWhatV5CannotHoldIsRefusedBeforeAnyWriting(t *testing.T) {
	var file bytes.Buffer
	one := format.Named{Name: "x", Array: filetest.BytesOf(nil, 1).Array()}
	for _, name := range []string{"", "x", "0.weight", "a/b", "_a", "é", "a\n", strings.Repeat("a", 64)} {
		filetest.WantError(t, Format{}.WriteArchive(&file, []format.Named{one, {Name: name}}), "cannot name a MATLAB variable")
	}
	for _, shape := range [][]int{{1 << 15, 1 << 14}, {0, 1 << 31}} {
		filetest.WantError(t, Format{}.Write(&file, format.Array{DType: dtype.Float32, Shape: shape, Data: io.MultiReader()}), "under 2 GiB; save it as .h5")
	}
	if file.Len() > 0 {
		t.Errorf("%d bytes were written", file.Len())
	}
}
