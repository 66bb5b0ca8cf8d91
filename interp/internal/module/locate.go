package module

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"golang.org/x/mod/modfile"
)

// assumedVersion is the language version of a module that states none.
const assumedVersion = "1.16"

type location struct{ dir, goVersion string }

func locate(path string) (location, error) {
	roots, err := mainModules()
	if err != nil {
		return location{}, err
	}
	var best location
	longest := 0
	for _, root := range roots {
		file, err := parse(filepath.Join(root, "go.mod"), modfile.ParseLax)
		if err != nil {
			return location{}, err
		}
		if file.Module == nil {
			continue
		}
		prefix, version := file.Module.Mod.Path+"/", assumedVersion
		if file.Go != nil {
			version = file.Go.Version
		}
		if rest, ok := strings.CutPrefix(path+"/", prefix); ok && len(prefix) > longest && exists(filepath.Join(root, rest)) {
			best, longest = location{filepath.Join(root, rest), "go" + version}, len(prefix)
		}
	}
	if longest > 0 {
		return best, nil
	}
	return locateDependency(path)
}

// mainModules lists the folders of the workspace's modules, or that of the only module.
func mainModules() (roots []string, err error) {
	workspace := cmp.Or(os.Getenv("GOWORK"), nearest("go.work"), "off")
	if workspace == "off" {
		if file := nearest("go.mod"); file != "" {
			return []string{filepath.Dir(file)}, nil
		}
		return nil, ErrNoModule
	}
	file, err := parse(workspace, modfile.ParseWork)
	if err != nil {
		return nil, err
	}
	for _, use := range file.Use {
		if filepath.IsAbs(use.Path) {
			roots = append(roots, use.Path)
		} else {
			roots = append(roots, filepath.Join(filepath.Dir(workspace), use.Path))
		}
	}
	return roots, nil
}

func parse[File any](name string, parser func(string, []byte, modfile.VersionFixer) (*File, error)) (*File, error) {
	text, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	return parser(name, text, nil)
}

// nearest looks for a file in the working directory and those above it.
func nearest(name string) string {
	dir, err := os.Getwd()
	for ; err == nil; dir = filepath.Dir(dir) {
		if file := filepath.Join(dir, name); exists(file) {
			return file
		}
		if dir == filepath.Dir(dir) {
			break
		}
	}
	return ""
}

func exists(name string) bool {
	_, err := os.Stat(name)
	return err == nil
}

func locateDependency(path string) (location, error) {
	var complaint bytes.Buffer
	list := exec.Command("go", "list", "-find", "-json=Dir,Standard,Module", "--", path)
	list.Stderr = &complaint
	output, err := list.Output()
	if err != nil {
		reason := cmp.Or(strings.Join(strings.Fields(complaint.String()), " "), err.Error())
		return location{}, fmt.Errorf("package %q is not built into the kernel or in the notebook's module, and go list did not find it: %s", path, reason)
	}
	var listed struct {
		Dir      string
		Standard bool
		Module   struct{ GoVersion string }
	}
	if err := json.Unmarshal(output, &listed); err != nil {
		return location{}, fmt.Errorf("%q is not the path of one package", path)
	}
	if listed.Standard {
		return location{}, ErrStandard
	}
	return location{listed.Dir, "go" + cmp.Or(listed.Module.GoVersion, assumedVersion)}, nil
}
