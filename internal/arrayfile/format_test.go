package arrayfile

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"gokernel/internal/dtype"
)

func TestEveryTypeSurvivesARoundTrip(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.NPY")
	for d := dtype.Bool; d.Valid(); d++ {
		for _, shape := range [][]int{{}, {0}, {5}, {2, 3, 4}} {
			want := loaded{d, shape, make([]byte, Array{DType: d, Shape: shape}.size())}
			for i := range want.Data {
				want.Data[i] = byte(i % 3 % 2)
			}
			must(t, writeFile(path, want))
			got, err := readFile(path, "")
			must(t, err)
			wantArray(t, got, want)
		}
	}
}

func TestFormatIsKnownByContent(t *testing.T) {
	path := filepath.Join(t.TempDir(), "really-a-tiff.npy")
	must(t, os.WriteFile(path, tiff(onePixel), 0o600))
	got, err := readFile(path, "")
	must(t, err)
	wantArray(t, got, bytesOf([]int{1, 1}, 1))

	_, err = readFile(path, "psf")
	wantError(t, err, path, `no array "psf"`)
}

func TestReadErrorsNameThePathAndCause(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "a.npy")
	if _, err := readFile(path, ""); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v for a missing file", err)
	}
	_, err := readFile(dir, "")
	wantError(t, err, dir, "not a regular file")

	for content, want := range map[string]string{
		"":                 "the file is empty",
		"1,2,3\n":          "unknown",
		"\xff\xd8\xff\xe0": "JPEG files cannot be read yet",
		npyMagic:           "truncated",
	} {
		must(t, os.WriteFile(path, []byte(content), 0o600))
		_, err := readFile(path, "")
		wantError(t, err, path, want)
	}
}

func TestFailedWritesLeaveNoTrace(t *testing.T) {
	dir := t.TempDir()
	path, a := filepath.Join(dir, "a.npy"), bytesOf([]int{2}, 1, 2)
	must(t, writeFile(path, a))

	wantError(t, writeFile(filepath.Join(dir, "a.txt"), a), `".txt" names no format`)
	wantError(t, writeFile(filepath.Join(dir, "absent", "a.npy"), a), "absent/a.npy: no such file")
	wantError(t, writeFile(path, bytesOf([]int{3}, 1, 2)), "too short")
	wantError(t, replaceFile(path, func(w io.Writer) error {
		_, err := io.WriteString(w, "half a file")
		return errors.Join(err, errors.New("disk full"))
	}), "disk full")

	got, err := readFile(path, "")
	must(t, err)
	wantArray(t, got, a)
	if entries, err := os.ReadDir(dir); err != nil || len(entries) != 1 {
		t.Errorf("the folder holds %v (error %v), want only a.npy", entries, err)
	}
}

func TestWriteFollowsLinksAndKeepsPermissions(t *testing.T) {
	dir := t.TempDir()
	target, link, a := filepath.Join(dir, "target"), filepath.Join(dir, "link.npy"), bytesOf([]int{1}, 7)
	must(t, errors.Join(os.WriteFile(target, nil, 0o600), os.Symlink(target, link), writeFile(link, a)))

	got, err := readFile(target, "")
	must(t, err)
	wantArray(t, got, a)
	info, err := os.Stat(target)
	must(t, err)
	if info.Mode().Perm() != 0o600 {
		t.Errorf("the permissions became %v", info.Mode())
	}
}
