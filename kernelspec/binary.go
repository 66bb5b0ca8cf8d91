package kernelspec

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"time"

	"gokernel/internal/files/atomicfile"
)

// An upgrade leaves the old binary under another name. A host keeps a deleted file for its own
// processes, but over NFS a kernel on another host would crash.
const (
	replacedPrefix = name + ".replaced-"
	replacedKept   = 3
)

func putBinary(folder string, program []byte) error {
	path := filepath.Join(folder, name)
	if old, err := os.ReadFile(path); err == nil && bytes.Equal(old, program) {
		return nil
	}
	now := time.Now().UTC().Format("20060102T150405.000000")
	_ = os.Link(path, filepath.Join(folder, replacedPrefix+now)) // there may be none, or no hard links here
	replaced := replacedBinaries(folder)
	for _, file := range replaced[:max(len(replaced)-replacedKept, 0)] {
		_ = os.Remove(filepath.Join(folder, file)) // the next upgrade tries again
	}
	return atomicfile.Put(path, program, 0o755)
}

// replacedBinaries lists their names, the oldest first.
func replacedBinaries(folder string) (files []string) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), replacedPrefix) {
			files = append(files, entry.Name())
		}
	}
	return files
}
