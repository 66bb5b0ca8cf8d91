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
			want, err := newArray(d, shape)
			must(t, err)
			for i := range want.Data {
				want.Data[i] = byte(i % 3 % 2)
			}
			must(t, Write(path, want))
			got, err := Read(path, "")
			must(t, err)
			wantArray(t, got, want)
		}
	}
}

func TestFormatIsKnownByContent(t *testing.T) {
	path := filepath.Join(t.TempDir(), "really-a-tiff.npy")
	must(t, os.WriteFile(path, tiff(onePixel), 0o600))
	got, err := Read(path, "")
	must(t, err)
	wantArray(t, got, bytesOf([]int{1, 1}, 1))

	_, err = Read(path, "psf")
	wantError(t, err, path, `no array "psf"`)
}

func TestReadErrorsNameThePathAndCause(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "a.npy")
	if _, err := Read(path, ""); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v for a missing file", err)
	}
	_, err := Read(dir, "")
	wantError(t, err, dir, "not a regular file")

	for content, want := range map[string]string{
		"":                 "the file is empty",
		"1,2,3\n":          "unknown",
		"\xff\xd8\xff\xe0": "JPEG files cannot be read yet; those that can are .npy, TIFF",
		npyMagic:           "truncated",
	} {
		must(t, os.WriteFile(path, []byte(content), 0o600))
		_, err := Read(path, "")
		wantError(t, err, path, want)
	}
}

func TestFailedWritesLeaveNoTrace(t *testing.T) {
	dir := t.TempDir()
	path, a := filepath.Join(dir, "a.npy"), bytesOf([]int{2}, 1, 2)
	must(t, Write(path, a))

	wantError(t, Write(filepath.Join(dir, "a.tif"), a), "a.tif", "TIFF files cannot be written yet")
	wantError(t, Write(filepath.Join(dir, "a.txt"), a), `".txt" names no format`)
	wantError(t, Write(filepath.Join(dir, "absent", "a.npy"), a), "absent/a.npy: no such file")
	wantError(t, Write(path, bytesOf([]int{3}, 1, 2)), "has 3 bytes, not 2")
	wantError(t, replaceFile(path, func(w io.Writer) error {
		_, err := io.WriteString(w, "half a file")
		return errors.Join(err, errors.New("disk full"))
	}), "disk full")

	got, err := Read(path, "")
	must(t, err)
	wantArray(t, got, a)
	if entries, err := os.ReadDir(dir); err != nil || len(entries) != 1 {
		t.Errorf("the folder holds %v (error %v), want only a.npy", entries, err)
	}
}

func TestWriteFollowsLinksAndKeepsPermissions(t *testing.T) {
	dir := t.TempDir()
	target, link, a := filepath.Join(dir, "target"), filepath.Join(dir, "link.npy"), bytesOf([]int{1}, 7)
	must(t, errors.Join(os.WriteFile(target, nil, 0o600), os.Symlink(target, link), Write(link, a)))

	got, err := Read(target, "")
	must(t, err)
	wantArray(t, got, a)
	info, err := os.Stat(target)
	must(t, err)
	if info.Mode().Perm() != 0o600 {
		t.Errorf("the permissions became %v", info.Mode())
	}
}
