// Package module finds the source of a package in the module or workspace around the working directory,
// or among its dependencies. Only for a dependency does it need the go command.
package module

import (
	"errors"
	"fmt"
	"go/build"
	"os"
	"path/filepath"

	"gokernel/interp/internal/source"
)

// The reasons for not looking any further.
var (
	ErrNoModule = errors.New("the notebook is in no module")
	ErrStandard = errors.New("the package is in the standard library")
)

// Package is the source of a package.
type Package struct {
	GoVersion string // of its module's language, such as go1.26
	Files     []*source.Cell
}

// Read reads the package with an import path.
func Read(path string) (*Package, error) {
	found, err := locate(path)
	if err != nil {
		return nil, err
	}
	context := build.Default
	context.CgoEnabled = true                       // or the files that need it would be passed over in silence
	context.BuildTags = []string{"purego", "noasm"} // the customary ways to ask for Go in place of assembly
	listed, err := context.ImportDir(found.dir, 0)
	switch {
	case err != nil:
		return nil, fmt.Errorf("package %q: %w", path, err)
	case len(listed.CgoFiles) > 0:
		return nil, fmt.Errorf("package %q uses cgo (%s), and cells can import only pure Go", path, listed.CgoFiles[0])
	case len(listed.SFiles) > 0:
		return nil, fmt.Errorf("package %q has assembly (%s), and cells can import only pure Go", path, listed.SFiles[0])
	case len(listed.EmbedPatterns) > 0:
		return nil, fmt.Errorf("package %q uses go:embed, which is not supported in cells", path)
	case listed.IsCommand():
		return nil, fmt.Errorf("import %q is a program, not an importable package", path)
	}
	pkg := &Package{GoVersion: found.goVersion}
	for _, name := range listed.GoFiles {
		text, err := os.ReadFile(filepath.Join(found.dir, name))
		if err != nil {
			return nil, err
		}
		pkg.Files = append(pkg.Files, &source.Cell{File: path + "/" + name, Text: string(text)})
	}
	return pkg, nil
}
