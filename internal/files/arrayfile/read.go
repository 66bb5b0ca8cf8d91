package arrayfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
)

// File is a file that is open for reading.
type File struct {
	file    *os.File
	entries []entry
}

// An entry is something that a file holds. Its name is empty in a format that has only one.
type entry struct {
	name string
	open func() (Stored, error)
}

// notNumeric is the error of an entry that is sound, but that no tensor can hold.
type notNumeric struct{ what, cure string }

func (e *notNumeric) Error() string {
	return fmt.Sprintf("it is %s, and only dense numeric arrays can be loaded; %s", e.what, e.cure)
}

// Open finds out what the file at path holds. The caller must Close it.
//
// Poll is called before each read, on any goroutine. It may end the one that called Open.
func Open(path string, poll func()) (*File, error) {
	f, err := open(path, poll)
	return f, withPath("read", path, err)
}

func open(path string, poll func()) (*File, error) {
	// Checked before opening, which would wait for a writer if this were a pipe.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, errors.New("it is not a regular file")
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	var f *File
	defer func() {
		if f == nil {
			_ = file.Close()
		}
	}()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	entries, err := list(source{polled{file, poll}, info.Size()})
	if err == nil {
		f = &File{file, entries}
	}
	return f, err
}

type polled struct {
	file *os.File
	poll func()
}

func (p polled) ReadAt(b []byte, offset int64) (int, error) {
	p.poll()
	return p.file.ReadAt(b, offset)
}

// Close closes the file, after which nothing can be decoded.
func (f *File) Close() error { return f.file.Close() }

// Names lists what the file holds, in the file's order. A format without names has one empty name.
func (f *File) Names() []string {
	names := make([]string, len(f.entries))
	for i, e := range f.entries {
		names[i] = e.name
	}
	return names
}

// Find reads the header of the array with that name or, if the name is empty, of the only numeric one.
func (f *File) Find(name string) (Stored, error) {
	s, err := find(f.entries, name)
	if err != nil {
		return Stored{}, withPath("read", f.file.Name(), err)
	}
	return Stored{s.DType, s.Shape, func(dst []byte) error { return withPath("read", f.file.Name(), s.Decode(dst)) }}, nil
}

func find(entries []entry, name string) (Stored, error) {
	if len(entries) == 0 {
		return Stored{}, errors.New("it holds no arrays")
	}
	if len(entries) == 1 && entries[0].name == "" {
		if name != "" {
			return Stored{}, fmt.Errorf("there is no array %q: this format holds one array, which has no name", name)
		}
		return entries[0].header()
	}
	if name == "" {
		return onlyNumeric(entries)
	}
	for _, e := range slices.Backward(entries) { // an array that is appended replaces one of the same name
		if e.name == name {
			return e.header()
		}
	}
	return Stored{}, fmt.Errorf("there is no array %q; it holds %s", name, inventory(entries))
}

func onlyNumeric(entries []entry) (Stored, error) {
	var numeric []entry
	var other *notNumeric
	for _, e := range entries {
		if _, err := e.open(); !errors.As(err, &other) {
			numeric = append(numeric, e)
		}
		if len(numeric) > 1 {
			return Stored{}, fmt.Errorf("it holds several arrays, so name one, as in Load(path, %q): %s", numeric[0].name, inventory(entries))
		}
	}
	if len(numeric) == 0 {
		return Stored{}, fmt.Errorf("there is no dense numeric array at the top level, only %s; %s", inventory(entries), other.cure)
	}
	return numeric[0].header()
}

// header opens e, checks its shape, and puts its name in all errors.
func (e entry) header() (Stored, error) {
	named := func(err error) error {
		if err == nil || e.name == "" {
			return err
		}
		return fmt.Errorf("array %q: %w", e.name, err)
	}
	s, err := e.open()
	if err == nil {
		_, err = byteSize(s.DType.Size(), s.Shape)
	}
	return Stored{s.DType, s.Shape, func(dst []byte) error { return named(s.Decode(dst)) }}, named(err)
}

// inventory describes entries for an error message.
func inventory(entries []entry) string {
	const most = 200
	var items []string
	for _, e := range entries[:min(len(entries), most)] {
		what := "unreadable"
		s, err := e.open()
		if other, ok := errors.AsType[*notNumeric](err); ok {
			what = other.what
		} else if err == nil {
			what = fmt.Sprintf("%v%v", s.DType, s.Shape)
		}
		items = append(items, fmt.Sprintf("%.200q (%s)", e.name, what))
	}
	if len(entries) > most {
		items = append(items, fmt.Sprintf("and %d more", len(entries)-most))
	}
	return strings.Join(items, ", ")
}

// withPath makes err name the caller's path, once.
func withPath(op, path string, err error) error {
	if err == nil {
		return nil
	}
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	return &fs.PathError{Op: op, Path: path, Err: err}
}
