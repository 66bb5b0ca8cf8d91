// Package atomicfile replaces files in one step.
package atomicfile

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Write writes by renaming, so that nobody sees half a file and a running binary can be replaced.
func Write(path string, data []byte, mode fs.FileMode) error {
	name := filepath.Join(filepath.Dir(path), ".partial-"+rand.Text())
	temporary, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	defer os.Remove(name)
	_ = temporary.Chmod(mode) // undoes the umask, where the file system has permissions
	_, err = temporary.Write(data)
	if err := errors.Join(err, temporary.Sync(), temporary.Close()); err != nil {
		return err
	}
	return os.Rename(name, path)
}
