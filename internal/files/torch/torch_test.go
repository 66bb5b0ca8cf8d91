package torch

import (
	"archive/zip"
	"bytes"
	"maps"
	"slices"
	"strings"
	"testing"

	"gokernel/internal/dtype"
	"gokernel/internal/files/filetest"
	"gokernel/internal/files/format"
)

var all = filetest.BytesOf([]int{6}, 1, 2, 3, 4, 5, 6)

var good = map[string]filetest.Good{
	"zip":        {modern(vector, six), all},
	"legacy":     {legacy(vector, 6, six), all},
	"deflated":   {lying(vector, zip.Deflate, "", nil), all},
	"storage":    {legacy(ref("Byte", 6), 6, six), all},
	"transposed": {modern(tensor(ref("Byte", 6), 0, nums(2, 3), nums(1, 2)), six), filetest.BytesOf([]int{2, 3}, 1, 3, 5, 2, 4, 6)},
	"expanded":   {legacy(tensor(ref("Byte", 6), 1, nums(2, 1, 2), nums(0, 1<<62, 4)), 6, six), filetest.BytesOf([]int{2, 1, 2}, 2, 6, 2, 6)},
	"view of a storage": {
		legacy(tensor(ref("Byte", 6, tuple(str("1"), num(2), num(3))), 1, nums(2), nums(1)), 6, six), filetest.BytesOf([]int{2}, 4, 5),
	},
	"big-endian": {
		modern(tensor(ref("Short", 3), 1, nums(2), nums(1)), six, "byteorder", "big"), filetest.ArrayOf(dtype.Int16, []int{2}, []int16{0x304, 0x506}),
	},
	"negated and conjugated": {
		legacy(tensor(ref("ComplexFloat", 1), 0, nums(), nums(), dict(str("conj"), "\x88", str("neg"), "\x88")), 1, packed(complex64(1+2i))),
		filetest.ArrayOf(dtype.Complex64, []int{}, complex64(-1+2i)),
	},
	"NumPy": {
		modern(numpy("u2", ">", nums(1), call("_codecs", "encode", str("\x01\u00ff"), str("latin1"))), ""), filetest.ArrayOf(dtype.Uint16, []int{1}, uint16(0x1ff)),
	},
	"a cycle":               {legacy("]q\x00(h\x00"+vector+"e", 6, six), all},
	"many paths to nothing": {legacy(tuple(doubled(")", 100), vector), 6, six), all},
}

var bad = map[string]filetest.Bad{
	"plain pickle":     {[]byte(pickle(str("a string of some length"))), "torch.save did not write"},
	"no tensors":       {modern(dict(str("epoch"), num(3)), ""), "holds no arrays"},
	"TorchScript":      {modern(vector, six, "constants.pkl", ""), "TorchScript"},
	"protocol 0":       {modern("(lp0\n", ""), "pickle_protocol"},
	"byte order":       {modern(vector, six, "byteorder", "middle"), "neither little nor big"},
	"long string":      {legacy("\x8e"+packed(int64(1<<60)), 6, six), "bytes, and"},
	"long integer":     {modern("\x8b\xff\xff\xff\xff", six), "needs 4294967295 bytes"},
	"empty stack":      {modern("N(0", six), "has not made"},
	"unknown memo":     {modern("h\x07", six), "has not made"},
	"no mark":          {modern("t", six), "has not begun"},
	"odd dictionary":   {modern(dict("N"), six), "without a value"},
	"changed tuple":    {modern(")Na", six), "cannot change"},
	"many paths":       {legacy(doubled(vector, 100), 6, six), "too many ways"},
	"deep":             {legacy(vector+strings.Repeat("\x85", 2000), 6, six), "nested more than 1000"},
	"one name twice":   {legacy(dict(num(1), vector, str("1"), vector), 6, six), "several tensors have this name"},
	"past the end":     {modern(tensor(ref("Byte", 6), 1, nums(2, 3), nums(3, 1)), six), "reaches past the 6"},
	"overflow":         {modern(tensor(ref("Byte", 6), 0, nums(5), nums(1<<62)), six), "reaches past"},
	"offset":           {modern(tensor(ref("Byte", 6), 6, nums(), nums()), six), "reaches past"},
	"negative stride":  {modern(tensor(ref("Byte", 6), 5, nums(2), nums(-1)), six), "malformed"},
	"vast shape":       {modern(tensor(ref("Byte", 6), 0, nums(1<<40, 1<<40), nums(0, 0)), six), "impossible"},
	"unknown flag":     {modern(tensor(ref("Byte", 6), 0, nums(), nums(), dict(str("zero"), "\x88")), six), "flag"},
	"unknown storage":  {modern(ref("Odd", 6), six), `"OddStorage"`},
	"two sizes":        {modern(tuple(vector, ref("Byte", 7)), six), "malformed reference"},
	"long view":        {legacy(ref("Byte", 6, tuple(str("1"), num(4), num(3))), 6, six), "malformed reference"},
	"lying pickle":     {modern(ref("Float", 1<<40), six), "the archive has 6"},
	"lying legacy":     {legacy(ref("Float", 1<<40), 1<<40, six), "but the file has"},
	"two counts":       {legacy(vector, 5, six), "has 5 elements"},
	"no data":          {zipped(zip.Store, func(*zip.FileHeader) {}, pickleName, pickle(vector)), "lacks the data"},
	"short NumPy data": {modern(numpy("f4", "<", nums(1<<40), str("1234")), ""), "does not fit its shape"},
	"bzip2":            {lying(vector, 12, "", nil), "zip method 12"},
	"damaged data":     {lying(vector, zip.Store, "data/0", spoil), "checksum"},
	"damaged view":     {lying(tensor(ref("Byte", 6), 2, nums(2), nums(2)), zip.Store, "data/0", spoil), "checksum"},
	"damaged deflated": {lying(vector, zip.Deflate, "data/0", spoil), "checksum"},
	"damaged pickle":   {lying(vector, zip.Store, pickleName, spoil), "checksum"},
	"lying zip":        {lying(ref("Byte", 1<<40), zip.Deflate, "data/0", func(h *zip.FileHeader) { h.UncompressedSize64 = 1 << 40 }), "cannot hold"},
	"all lying": {
		lying(ref("Byte", 1<<40), zip.Store, "data/0", func(h *zip.FileHeader) { h.UncompressedSize64, h.CompressedSize64 = 1<<40, 1<<40 }), "but the file has",
	},
}

func spoil(h *zip.FileHeader) { h.CRC32++ }

func TestRead(t *testing.T) { filetest.Check(t, Format{}, good, bad) }

func FuzzTorch(f *testing.F) {
	quick := maps.Clone(bad)
	delete(quick, "many paths") // it spends the whole budget
	delete(quick, "deep")
	filetest.Fuzz(f, Format{}, good, quick)
}

func source(file []byte, poll func()) format.Source {
	return format.Source{ReaderAt: bytes.NewReader(file), Size: int64(len(file)), Poll: poll}
}

func list(t *testing.T, file []byte) []format.Entry {
	t.Helper()
	entries, err := Format{}.List(source(file, func() {}))
	filetest.Must(t, err)
	return entries
}

func TestParts(t *testing.T) {
	for _, name := range []string{"zip", "legacy", "transposed", "expanded", "view of a storage", "big-endian", "negated and conjugated"} {
		filetest.CheckParts(t, list(t, good[name].File)[0].Describe, good[name].Want)
	}
}

func TestNamesFromPython2(t *testing.T) {
	old := call(utils, "_rebuild_tensor", ref("Byte", 6, "N"), "I0\n", call("torch", "Size", nums(6)), nums(1))
	weights := call("collections", "OrderedDict", "](]("+shortString("conv.weight")+call("torch.nn.parameter", "Parameter", old, "\x88")+"ee")
	instance := "(c__main__\nOld\no" + dict(shortString("psf"), old) + "b"
	file := legacy(dict(shortString("state_dict"), weights, shortString("old"), instance), 6, six)
	var names []string
	for _, e := range list(t, file) {
		got, err := filetest.DecodeStored(e.Describe())
		filetest.Must(t, err)
		filetest.WantArray(t, got, all)
		names = append(names, e.Name)
	}
	if want := []string{"state_dict.conv.weight", "old.psf"}; !slices.Equal(names, want) {
		t.Errorf("got %q, want %q", names, want)
	}
}

func TestALongPickleIsRefused(t *testing.T) {
	_, err := filetest.Decode(Format{}, lying(strings.Repeat("N0", 1<<20), zip.Deflate, "", nil), "")
	filetest.WantError(t, err, "instructions, which is the limit")

	u := newUnpickler(strings.NewReader(pickle("]]")), 5, nil)
	u.objects = mostObjects - 1
	u.load()
	filetest.WantError(t, u.err, "objects, which is the limit")
}

func TestPaddingBuysNoNames(t *testing.T) {
	polls := 0
	_, err := Format{}.List(source(modern(strings.Repeat("N0", 1<<18)+doubled(vector, 100), six), func() { polls++ }))
	filetest.WantError(t, err, "too many ways")
	if most := baseBudget / stepCost / checkInterval; polls > most {
		t.Errorf("naming took %d intervals, and the limit is %d", polls, most)
	}
}

func TestWhoseArchiveItIs(t *testing.T) {
	whole := modern(vector, six)
	npz := zipped(zip.Store, func(*zip.FileHeader) {}, "x.npy", "", pickleName, "")
	for i, c := range []struct {
		file []byte
		want bool
	}{{whole, true}, {whole[:50], true}, {whole[:20], false}, {npz, false}, {npz[:50], false}} {
		if got := IsArchive(source(c.file, nil)); got != c.want {
			t.Errorf("file %d: got %v", i, got)
		}
	}
}

func TestWorkWithoutReadsIsPolled(t *testing.T) {
	for name, value := range map[string]string{
		"naming": doubled(vector, 16), "expanding": tensor(ref("Byte", 6), 0, nums(4<<20), nums(0)),
	} {
		polls := 0
		entries, err := Format{}.List(source(modern(value, six), func() { polls++ }))
		filetest.Must(t, err)
		_, err = filetest.DecodeStored(entries[0].Describe())
		if err != nil || polls == 0 {
			t.Errorf("%s polled %d times: %v", name, polls, err)
		}
	}
}
