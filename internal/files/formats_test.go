package files

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gokernel/internal/files/filetest"
)

func TestTheSurestFormatReadsAFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a")
	for start, want := range map[string]string{
		"Any text":                "it holds no arrays",
		"II*\x00\x00\x00\x00\x00": "the TIFF file has no full-size image",
	} {
		endOfMATHeader := "\x00\x01IM"
		filetest.Must(t, os.WriteFile(path, append(filetest.Padded([]byte(start), 124), endOfMATHeader...), 0o600))
		_, err := readFile(path, "")
		filetest.WantError(t, err, want)
	}
}

func TestATitleIsNoMagicNumber(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.csv")
	for _, title := range []string{"MATLAB export", "MATLAB 5.0 data", "MATLAB 7.3 data", "BM", "II*", "MM", "PK", "P1", "Time (s){"} {
		filetest.Must(t, os.WriteFile(path, []byte(title+"\n"+strings.Repeat("1.5,2,3\n", 50)), 0o600))
		if got, err := readFile(path, ""); err != nil || !slices.Equal(got.Shape, []int{50, 3}) {
			t.Errorf("under %q: %v, %v", title, got.Shape, err)
		}
	}
}

func TestErrorsListTheFormats(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.txt")
	filetest.Must(t, os.WriteFile(path, []byte("\x01"), 0o600))
	_, err := readFile(path, "")
	filetest.WantError(t, err, "those that can be read are .npy, .npz, safetensors, PyTorch, MAT, HDF5, TIFF, PNG, JPEG, BMP and numbers as text")
	filetest.WantError(t, Write(path, Array{}), "use one of .csv, .h5, .hdf5, .mat, .npy, .npz, .png, .safetensors, .tif, .tiff")
}
