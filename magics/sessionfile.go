package magics

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"gokernel/internal/files/archive"
	"gokernel/interp"
)

// A sessionFile is a path that this kernel has used for a session.
type sessionFile struct {
	archive.File
	known fs.FileInfo // the file as this kernel last saved it or loaded all of it, or nil
}

// sessionFile takes a path as it was typed. The same path gives the same file, so later saves add to it.
func (s *Shell) sessionFile(typed string) (*sessionFile, error) {
	path := pathIn(typed)
	if !filepath.IsAbs(path) {
		folder, err := os.Getwd()
		if err != nil {
			return nil, err
		}
		path = folder + "/" + path
	}
	// Cleaning the path as text would take .. to undo a symbolic link.
	folder, name := filepath.Split(path)
	if resolved, err := filepath.EvalSymlinks(folder); err == nil {
		path = filepath.Join(resolved, name)
	}
	if s.sessionFiles[path] == nil {
		s.sessionFiles[path] = &sessionFile{File: archive.File{Path: path}}
	}
	return s.sessionFiles[path], nil
}

// isForeign reports whether saving would destroy something that this kernel knows nothing of.
func (s *Shell) isForeign(f *sessionFile) bool {
	now, err := os.Stat(f.Path)
	if err != nil || now.Size() == 0 || !now.Mode().IsRegular() { // saving says what is wrong with the last
		return false
	}
	for _, other := range s.sessionFiles { // a link may lead to it
		if other.isKnownAs(now) {
			return false
		}
	}
	return true
}

func (f *sessionFile) isKnownAs(now fs.FileInfo) bool {
	return f.known != nil && os.SameFile(f.known, now) && f.known.Size() == now.Size() && f.known.ModTime().Equal(now.ModTime())
}

func (f *sessionFile) save(interrupt context.Context, notebook *interp.Notebook, extra ...archive.Member) (interp.Session, error) {
	before, _ := os.Stat(f.Path)
	saved, err := notebook.SaveSession(interrupt, &f.File, extra...)
	if err == nil || f.isKnownAs(before) { // even a failed save can change the file's time
		f.known, _ = os.Stat(f.Path)
	}
	if err != nil {
		return saved, fmt.Errorf("cannot save %s: %w", f.Path, err)
	}
	return saved, nil
}

func (f *sessionFile) read(load func(*archive.Reader) error) error {
	info, _ := os.Stat(f.Path)
	from, err := archive.Open(f.Path)
	if err != nil {
		return err
	}
	defer from.Close()
	if err := load(from); err != nil {
		return err
	}
	f.known = info
	return nil
}

// wholeSuffix names the last whole state that an autosave had before a cell left a mixed one.
const wholeSuffix = ".whole"

// setAside gives the file a second name, which later saves leave alone.
func (f *sessionFile) setAside() error {
	path, err := filepath.EvalSymlinks(f.Path)
	if err != nil {
		return nil // there is nothing to keep
	}
	aside := f.Path + wholeSuffix
	_ = os.Remove(aside)
	if os.Link(path, aside) != nil { // some file systems have no links
		if err := os.Rename(path, aside); err != nil {
			return fmt.Errorf("cannot keep the last whole state: %w", err)
		}
	}
	f.File = archive.File{Path: f.Path} // or the next save would add to both
	return nil
}
