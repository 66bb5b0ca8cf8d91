package files

import (
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"gokernel/internal/dtype"
	"gokernel/internal/files/filetest"
)

func TestEveryTypeSurvivesARoundTrip(t *testing.T) {
	pictures := [][]int{{1, 1}, {5, 9}, {3, 17, 2}, {2, 5, 3}, {2, 3, 4}}
	stacks := append([][]int{{1, 4, 5}, {4, 5, 1}, {2, 3, 4, 5}, {2, 3, 5, 3}, {3, 700, 501}}, pictures...)
	arrays := append([][]int{{}, {0}, {5}, {3, 0, 2}}, pictures...)
	random := rand.NewChaCha8([32]byte{})
	for name, shapes := range map[string][][]int{"a.NPY": arrays, "a.npz": arrays, "a.tif": stacks, "a.png": pictures} {
		path := filepath.Join(t.TempDir(), name)
		for d := dtype.Bool; d.Valid(); d++ {
			for _, shape := range shapes {
				if name == "a.png" && d != dtype.Uint8 && d != dtype.Uint16 && (d != dtype.Bool || len(shape) > 2) || d > dtype.Uint8 && slices.Contains(shape, 700) {
					continue
				}
				want := filetest.Loaded{DType: d, Shape: shape, Data: make([]byte, Array{DType: d, Shape: shape}.Size())}
				_, _ = random.Read(want.Data) // it never fails
				for i := 0; d == dtype.Bool && i < len(want.Data); i++ {
					want.Data[i] &= 1
				}
				filetest.Must(t, writeFile(path, want))
				got, err := readFile(path, "")
				filetest.Must(t, err)
				filetest.WantArray(t, got, want)
			}
		}
	}
}

func TestFormatIsKnownByContent(t *testing.T) {
	path := filepath.Join(t.TempDir(), "really-a-tiff.npy")
	filetest.Must(t, writeFile(path+".tif", filetest.BytesOf([]int{1, 1}, 1)))
	filetest.Must(t, os.Rename(path+".tif", path))
	got, err := readFile(path, "")
	filetest.Must(t, err)
	filetest.WantArray(t, got, filetest.BytesOf([]int{1, 1}, 1))

	_, err = readFile(path, "psf")
	filetest.WantError(t, err, path, `no array "psf"`)
}

func TestReadErrorsNameThePathAndCause(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "a.npy")
	if _, err := readFile(path, ""); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v for a missing file", err)
	}
	_, err := readFile(dir, "")
	filetest.WantError(t, err, dir, "not a regular file")

	for content, want := range map[string]string{
		"":                 "the file is empty",
		"\x01\x02\x03":     "unknown",
		"some words\n":     "no row of only numbers",
		"\xff\xd8\xff\xe0": "JPEG image ends too soon",
		"\x93NUMPY":        "truncated",
	} {
		filetest.Must(t, os.WriteFile(path, []byte(content), 0o600))
		_, err := readFile(path, "")
		filetest.WantError(t, err, path, want)
	}
}

func TestFailedWritesLeaveNoTrace(t *testing.T) {
	dir := t.TempDir()
	path, a := filepath.Join(dir, "a.npy"), filetest.BytesOf([]int{2}, 1, 2)
	filetest.Must(t, writeFile(path, a))

	filetest.WantError(t, writeFile(filepath.Join(dir, "a.txt"), a), `".txt" names no format`)
	filetest.WantError(t, writeFile(filepath.Join(dir, "absent", "a.npy"), a), "absent/a.npy: no such file")
	filetest.WantError(t, writeFile(path, filetest.BytesOf([]int{3}, 1, 2)), "unexpected EOF")

	got, err := readFile(path, "")
	filetest.Must(t, err)
	filetest.WantArray(t, got, a)
	if entries, err := os.ReadDir(dir); err != nil || len(entries) != 1 {
		t.Errorf("the folder holds %v (error %v), want only a.npy", entries, err)
	}
}

func TestArchivesKeepNamesInOrder(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.npz")
	named := func(names ...string) (arrays []Named) {
		for _, name := range names {
			arrays = append(arrays, Named{Name: name, Array: filetest.BytesOf(nil, 1).Array()})
		}
		return arrays
	}
	filetest.Must(t, WriteArchive(path, named("z", "a/b.npy")))
	for _, names := range [][]string{{"a", "a"}, {""}, {"\xff"}} {
		filetest.WantError(t, WriteArchive(path, named(names...)), "cannot name an array")
	}
	filetest.WantError(t, WriteArchive(path+".npy", named("a")), "ends in .h5 or")

	f, err := Open(path, func() {})
	filetest.Must(t, err)
	defer f.Close()
	if got := f.Names(); !slices.Equal(got, []string{"z", "a/b.npy"}) {
		t.Errorf("the names are %q", got)
	}
}

func readFile(path, name string) (filetest.Loaded, error) {
	f, err := Open(path, func() {})
	if err != nil {
		return filetest.Loaded{}, err
	}
	defer f.Close()
	return filetest.DecodeStored(f.Find(name))
}

func writeFile(path string, a filetest.Loaded) error { return Write(path, a.Array()) }
