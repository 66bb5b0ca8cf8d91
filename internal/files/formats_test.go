package files

import (
	"os"
	"path/filepath"
	"testing"

	"gokernel/internal/files/filetest"
)

func TestTheSurestFormatReadsAFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a")
	for start, want := range map[string]string{
		"Any text":                "it holds no arrays",
		"II*\x00\x00\x00\x00\x00": "the TIFF file has no full-size image",
		"\x89HDF":                 "HDF5 files are not supported",
	} {
		endOfMATHeader := "\x00\x01IM"
		filetest.Must(t, os.WriteFile(path, append(filetest.Padded([]byte(start), 124), endOfMATHeader...), 0o600))
		_, err := readFile(path, "")
		filetest.WantError(t, err, want)
	}
}

func TestErrorsListTheFormats(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.txt")
	filetest.Must(t, os.WriteFile(path, []byte("\x01"), 0o600))
	_, err := readFile(path, "")
	filetest.WantError(t, err, "those that can be read are .npy, .npz, safetensors, PyTorch, MAT, TIFF, PNG, JPEG, BMP and numbers as text")
	filetest.WantError(t, Write(path, Array{}), "use one of .csv, .npy, .npz, .png, .safetensors, .tif, .tiff")
}
