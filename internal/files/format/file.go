package format

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// Over returns f as a reader of an open file, which must be a regular one. It polls before each read.
func (f Source) Over(file *os.File) (Source, error) {
	info, err := file.Stat()
	if err != nil {
		return Source{}, err
	}
	if !info.Mode().IsRegular() {
		return Source{}, errors.New("it is not a regular file")
	}
	f.ReaderAt, f.Size, f.File, f.Info = polled{file, f.Poll}, info.Size(), file, info
	return f, nil
}

// ReadFlags opens a file for Over. Without O_NONBLOCK, opening a pipe would wait for a writer.
const ReadFlags = os.O_RDONLY | syscall.O_NONBLOCK

type polled struct {
	file *os.File
	poll func()
}

func (p polled) ReadAt(b []byte, offset int64) (int, error) {
	p.poll()
	return p.file.ReadAt(b, offset)
}

// WithSibling opens a file that f names, for as long as use runs. A file may come from anyone,
// so neither the name nor a link can lead out of f's folder.
func (f Source) WithSibling(name string, use func(Source) error) error {
	err := f.withSibling(name, use)
	if err == nil {
		return nil
	}
	if system, ok := errors.AsType[*fs.PathError](err); ok {
		err = system.Err
	}
	return fmt.Errorf("it continues in the file %.200q: %w", name, err)
}

func (f Source) withSibling(name string, use func(Source) error) error {
	if f.Path == "" || !filepath.IsLocal(name) {
		return errors.New("only files in the same folder are opened")
	}
	folder, err := os.OpenRoot(filepath.Dir(f.Path))
	if err != nil {
		return err
	}
	defer folder.Close()
	file, err := folder.OpenFile(name, ReadFlags, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	sibling, err := f.Over(file)
	if err != nil {
		return err
	}
	return use(sibling)
}
