package batch

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"gokernel/internal/files/atomicfile"
)

// A destination is the file that the notebook is saved in.
type destination struct {
	name string // as the user knows it
	path string // absolute
}

// reserve makes the file's folder. With no name, it takes the first of NOTEBOOK.out.ipynb,
// NOTEBOOK.out-2.ipynb and so on that is free. Names are relative to folder.
func reserve(folder, name, notebook string) (d destination, err error) {
	if name == "" {
		stem := strings.TrimSuffix(notebook, ".ipynb")
		name = stem + ".out.ipynb"
		for i := 2; errors.Is(create(resolve(folder, name)), fs.ErrExist); i++ {
			name = fmt.Sprintf("%s.out-%d.ipynb", stem, i)
		}
	}
	d = destination{name: name, path: resolve(folder, name)}
	parent, file := filepath.Split(d.path)
	if file == "" {
		return d, errors.New("it names a folder, and not a file")
	}
	return d, os.MkdirAll(parent, 0o777)
}

func resolve(folder, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return folder + "/" + name // filepath.Join would drop "link/..", which is wrong for a symbolic link
}

func create(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	return file.Close()
}

func (d destination) write(data []byte) error {
	if target, _ := filepath.EvalSymlinks(d.path); target == os.DevNull {
		return nil
	}
	err := atomicfile.Write(d.path, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", d.name, err)
	}
	return nil
}
