// Package atomicfile replaces files in one step. It fills a temporary file and renames that, so
// whatever happens the path holds either what it held before or the whole new file.
package atomicfile

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"
)

// Put is for a file of our own. It replaces whatever has that name, even a running binary.
func Put(path string, data []byte, mode fs.FileMode) error {
	return replace(path, func(file *os.File) error {
		_ = file.Chmod(mode) // some network file systems have no permissions to set
		_, err := file.Write(data)
		return err
	})
}

// Write is for a user's file. As with writing in place, a link is followed, a read-only file is
// refused, and an existing one keeps its permissions and group.
// Nothing is left behind if write fails, panics or ends the goroutine.
func Write(path string, write func(io.Writer) error) error {
	old, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return withoutPath(err)
	case !old.Mode().IsRegular():
		return errors.New("it is not a regular file")
	case old.Mode()&0o222 == 0 || errors.Is(unix.Access(path, unix.W_OK), fs.ErrPermission):
		return errors.New("it is read-only")
	}
	return withoutPath(replace(followLinks(path), func(file *os.File) error {
		if old != nil { // as far as the file system and the user's groups allow
			_ = file.Chown(-1, int(old.Sys().(*syscall.Stat_t).Gid))
			_ = file.Chmod(old.Mode().Perm())
		}
		return write(&syncingWriter{file: file})
	}))
}

func replace(path string, fill func(*os.File) error) error {
	removeAbandoned(path) // first, since the disk may be full of them
	file, err := createPartial(path)
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	defer file.Close()
	if err := fill(file); err != nil {
		return err
	}
	if err := file.Sync(); err != nil {
		return err
	}
	return os.Rename(file.Name(), path) // while it is still open, and so locked
}

// followLinks, unlike filepath.EvalSymlinks, also leads to a file that is still to be made.
func followLinks(path string) string {
	const mostLinks = 40 // as in Linux
	for range mostLinks {
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if folder, _ := filepath.Split(path); !filepath.IsAbs(target) {
			target = folder + target
		}
		path = target
	}
	return path
}

// withoutPath leaves it to the caller to name the file, since a temporary name means nothing to a user.
func withoutPath(err error) error {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno
	}
	return err
}

// A syncingWriter waits for the disk now and then. One wait at the end could take minutes, and cannot be interrupted.
type syncingWriter struct {
	file     *os.File
	unsynced int
}

func (w *syncingWriter) Write(b []byte) (int, error) {
	const mostUnsynced = 64 << 20
	n, err := w.file.Write(b)
	if w.unsynced += n; err == nil && w.unsynced >= mostUnsynced {
		w.unsynced, err = 0, w.file.Sync()
	}
	return n, err
}
