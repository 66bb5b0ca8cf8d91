// Package crash lets a restarted kernel say why the one before it died.
//
// A kernel keeps a record beside its connection file, which a restart leaves in place, and removes it on a clean exit.
// The record starts with a header that names the running cell. If the process dies, its last words are appended.
package crash

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

const suffix = ".gokernel-crash"

// headerFormat has a fixed width, so that a header can be rewritten in place.
const headerFormat = "cell %20d oom_kill %20d\n"

// A Record is this kernel's. A nil Record does nothing.
type Record struct {
	file     *os.File
	previous *os.File // nil unless the last kernel died, and that has not been told yet
	oomKills int64    // the system's count when this kernel started
}

// Open starts the record for a connection file, and takes over the one that a dead kernel has left.
func Open(connectionFile string) (*Record, error) {
	path, err := filepath.Abs(connectionFile + suffix) // a cell may change the directory
	if err != nil {
		return nil, err
	}
	removeOrphans(filepath.Dir(path))
	r := &Record{previous: openOwn(path), oomKills: oomKills()}
	if r.previous != nil {
		_ = os.Remove(path) // if it stays, so does the error below
	}
	// In a shared folder, anyone could have put a file or a link there.
	r.file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, err
	}
	r.SetCell(0)
	return r, nil
}

// openOwn gives nil unless the path is a plain file that only this user can have written.
func openOwn(path string) *os.File {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil
	}
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() || int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() {
		file.Close()
		return nil
	}
	return file
}

// removeOrphans removes the records of dead kernels that were never restarted.
func removeOrphans(folder string) {
	entries, _ := os.ReadDir(folder) // they can wait for another time
	for _, entry := range entries {
		connectionFile, isRecord := strings.CutSuffix(filepath.Join(folder, entry.Name()), suffix)
		if !isRecord {
			continue
		}
		_, err := os.Lstat(connectionFile)
		if !errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if file := openOwn(connectionFile + suffix); file != nil {
			file.Close()
			_ = os.Remove(file.Name())
		}
	}
}

// File is where the process's last words are to be appended.
func (r *Record) File() *os.File {
	if r == nil {
		return nil
	}
	return r.file
}

// SetCell notes the number of the running cell, or 0 for none.
func (r *Record) SetCell(number int) {
	if r != nil {
		_, _ = r.file.WriteAt(fmt.Appendf(nil, headerFormat, number, r.oomKills), 0) // a full disk must not fail a cell
	}
}

// Remove says that the kernel is ending because it was asked to.
func (r *Record) Remove() {
	if r != nil {
		_ = os.Remove(r.file.Name()) // it may have gone with its folder
	}
}
