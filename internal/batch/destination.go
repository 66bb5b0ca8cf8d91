package batch

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"gokernel/internal/atomicfile"
)

// A destination is the file that the notebook is saved in.
type destination struct {
	name string // as the user knows it
	path string // absolute
	mode fs.FileMode
}

// reserve creates the file if it is new, which leaves its permissions to the umask. With no name,
// it takes the first of NOTEBOOK.out.ipynb, NOTEBOOK.out-2.ipynb and so on that is free.
// Names are relative to folder.
func reserve(folder, name, notebook string) (d destination, err error) {
	resolve := func(name string) string {
		if filepath.IsAbs(name) {
			return name
		}
		return folder + "/" + name // Join would take .. to undo a symbolic link
	}
	if name == "" {
		stem := strings.TrimSuffix(notebook, ".ipynb")
		name = stem + ".out.ipynb"
		for i := 2; errors.Is(create(resolve(name)), fs.ErrExist); i++ {
			name = fmt.Sprintf("%s.out-%d.ipynb", stem, i)
		}
	}
	d = destination{name: name, path: resolve(name)}
	parent, _ := filepath.Split(d.path)
	if err := os.MkdirAll(parent, 0o777); err != nil {
		return d, err
	}
	if err := create(d.path); err != nil && !errors.Is(err, fs.ErrExist) {
		return d, err
	}
	if d.path, err = filepath.EvalSymlinks(d.path); err != nil {
		return d, err
	}
	info, err := os.Stat(d.path)
	switch {
	case err != nil:
		return d, err
	case !info.Mode().IsRegular() && d.path != os.DevNull:
		return d, errors.New("it is not a regular file")
	case info.Mode()&0o222 == 0: // renaming would replace it all the same
		return d, errors.New("it is read-only")
	}
	d.mode = info.Mode().Perm()
	return d, nil
}

func create(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	return file.Close()
}

func (d destination) write(data []byte) error {
	if d.path == os.DevNull {
		return nil
	}
	if err := atomicfile.Write(d.path, data, d.mode); err != nil {
		return fmt.Errorf("cannot write %s: %w", d.name, err)
	}
	return nil
}
