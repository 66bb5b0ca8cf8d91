package files

import (
	"errors"
	"io/fs"
	"os"

	"gokernel/internal/files/format"
)

// Stored is an array in an open file, of which only the header has been read.
type Stored = format.Stored

// File is a file that is open for reading.
type File struct {
	file     *os.File
	entries  []format.Entry
	releases []func()
}

// Open finds out what the file at path holds. The caller must Close it.
//
// poll is called before each read, from any goroutine. To interrupt, it may end the goroutine that called Open.
func Open(path string, poll func()) (*File, error) {
	f, err := open(path, poll)
	return f, withPath("read", path, err)
}

func open(path string, poll func()) (*File, error) {
	// Opening a pipe would wait for a writer, so check first.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, errors.New("it is not a regular file")
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	f := &File{file: file}
	listed := false
	defer func() { // also when poll ends the goroutine
		if !listed {
			_ = f.Close()
		}
	}()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	source := format.Source{ReaderAt: polled{file, poll}, Size: info.Size(), Path: path, Poll: poll, OnClose: f.onClose}
	f.entries, err = format.List(source, formats...)
	if err != nil {
		return nil, err
	}
	listed = true
	return f, nil
}

func (f *File) onClose(release func()) { f.releases = append(f.releases, release) }

type polled struct {
	file *os.File
	poll func()
}

func (p polled) ReadAt(b []byte, offset int64) (int, error) {
	p.poll()
	return p.file.ReadAt(b, offset)
}

// Close closes the file, after which nothing can be decoded.
func (f *File) Close() error {
	for _, release := range f.releases {
		release()
	}
	f.releases = nil
	return f.file.Close()
}

// Names lists what the file holds, in the file's order. A format without names has one empty name.
func (f *File) Names() []string {
	names := make([]string, len(f.entries))
	for i, e := range f.entries {
		names[i] = e.Name
	}
	return names
}

// Find reads the header of the array with that name or, if the name is empty, of the only numeric one.
func (f *File) Find(name string) (Stored, error) {
	s, err := format.Find(f.entries, name)
	if err != nil {
		return Stored{}, withPath("read", f.file.Name(), err)
	}
	return s.WithErrors(func(err error) error { return withPath("read", f.file.Name(), err) }), nil
}

// withPath puts the caller's path in err, in place of any path that is already there.
func withPath(op, path string, err error) error {
	if err == nil {
		return nil
	}
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	return &fs.PathError{Op: op, Path: path, Err: err}
}
