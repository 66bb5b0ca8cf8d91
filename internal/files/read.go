package files

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"gokernel/internal/files/format"
)

// Stored is an array in an open file, of which only the header has been read.
type Stored = format.Stored

// File is a file that is open for reading.
type File struct {
	path     string // as the caller gave it
	file     *os.File
	contents []format.Entry // as the format gave them, which may be a tree
	entries  []format.Entry // nil for a tree, until it is listed
	index    map[string]int // of the last entry with each name
	releases []func()
}

// Open finds out what the file at path holds. The caller must Close it.
//
// poll is called before each read, from any goroutine. To interrupt, it may end the goroutine that called Open.
func Open(path string, poll func()) (*File, error) {
	f, err := open(path, format.Source{Poll: poll})
	return f, withPath("read", path, err)
}

func open(path string, source format.Source) (*File, error) {
	file, err := os.OpenFile(ExpandHome(path), format.ReadFlags, 0)
	if err != nil {
		return nil, err
	}
	f := &File{path: path, file: file}
	defer func() { // also when poll ends the goroutine
		if f.index == nil {
			_ = f.Close()
		}
	}()
	source.Path, source.OnClose = resolved(file.Name()), f.onClose
	source, err = source.Over(file)
	if err != nil {
		return nil, err
	}
	f.contents, err = format.List(source, formats...)
	if err != nil {
		return nil, err
	}
	f.index = map[string]int{}
	if format.TreeOf(f.contents) != nil {
		return f, nil
	}
	return f, f.list()
}

// list fills the entries and the index. Only a tree can fail.
func (f *File) list() error {
	if f.entries != nil {
		return nil
	}
	entries, err := format.Expand(f.contents)
	if err != nil {
		return withPath("read", f.path, err)
	}
	f.entries = entries
	for i, e := range entries {
		f.index[e.Name] = i
	}
	return nil
}

// resolved is a path that leads to the same file from any working directory, if there is one.
func resolved(path string) string {
	absolute := path
	if !filepath.IsAbs(path) {
		if folder, err := os.Getwd(); err == nil {
			absolute = folder + "/" + path // Join would take .. to undo a link
		}
	}
	if target, err := filepath.EvalSymlinks(absolute); err == nil {
		return target
	}
	return path
}

func (f *File) onClose(release func()) { f.releases = append(f.releases, release) }

// Close closes the file, after which nothing can be decoded.
func (f *File) Close() error {
	for _, release := range f.releases {
		release()
	}
	f.releases = nil
	return f.file.Close()
}

// Names lists what the file holds, in the file's order. A format without names has one empty name,
// and a tree that cannot be listed has none.
func (f *File) Names() []string {
	_ = f.list() // Find gives the cause, for a name that is absent
	names := make([]string, len(f.entries))
	for i, e := range f.entries {
		names[i] = e.Name
	}
	return names
}

// Find reads the header of the array with that name or, if the name is empty, of the only numeric one.
func (f *File) Find(name string) (Stored, error) {
	candidates := f.contents
	for _, spelling := range format.Spellings(name) {
		if i, ok := f.index[spelling]; ok {
			candidates = f.entries[i : i+1]
			break
		}
	}
	s, err := format.Find(candidates, name)
	if err != nil {
		return Stored{}, withPath("read", f.path, err)
	}
	return s.WithErrors(func(err error) error { return withPath("read", f.path, err) }), nil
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
