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
	return replace(path, 0o666, func(file *os.File) error {
		_ = file.Chmod(mode) // some network file systems have no permissions to set
		if _, err := file.Write(data); err != nil {
			return err
		}
		return file.Sync()
	})
}

// Write is for a user's file. As with writing in place, a link is followed, a read-only file is
// refused, and an existing one keeps its permissions and group.
// Nothing is left behind if write fails, panics or ends the goroutine.
func Write(path string, write func(io.Writer) error) error {
	old, err := replaceable(path)
	if err != nil {
		return err
	}
	return WithoutPath(replace(followLinks(path), 0o666, func(file *os.File) error {
		if old != nil { // as far as the file system and the user's groups allow
			_ = file.Chown(-1, int(old.Sys().(*syscall.Stat_t).Gid))
			_ = file.Chmod(old.Mode().Perm())
		}
		return Stream(file, write)
	}))
}

// WritePrivate is Write for a file that only its owner may read. It describes the new file.
func WritePrivate(path string, write func(io.Writer) error) (info fs.FileInfo, err error) {
	if _, err := replaceable(path); err != nil {
		return nil, err
	}
	err = replace(followLinks(path), 0o600, func(file *os.File) error {
		if err := Stream(file, write); err != nil {
			return err
		}
		info, err = file.Stat()
		return err
	})
	return info, WithoutPath(err)
}

// replaceable describes the file at a path, if there is one, or says why it must stay.
func replaceable(path string) (fs.FileInfo, error) {
	old, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, WithoutPath(err)
	case !old.Mode().IsRegular():
		return nil, errors.New("it is not a regular file")
	case old.Mode()&0o222 == 0 || errors.Is(unix.Access(path, unix.W_OK), fs.ErrPermission):
		return nil, errors.New("it is read-only")
	}
	return old, nil
}

// replace leaves it to fill to wait for the disk.
func replace(path string, mode fs.FileMode, fill func(*os.File) error) error {
	removeAbandoned(path) // first, since the disk may be full of them
	file, err := createPartial(path, mode)
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	defer file.Close()
	if err := fill(file); err != nil {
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

// WithoutPath leaves it to the caller to name the file, since a temporary name means nothing to a user.
func WithoutPath(err error) error {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno
	}
	return err
}
