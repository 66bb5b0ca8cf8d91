package kernelspec

import (
	"cmp"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

// A Location is one of the data directories in which Jupyter looks for kernels.
type Location string

// User returns the location that all of the current user's Jupyters see.
func User() (Location, error) {
	if dir := os.Getenv("JUPYTER_DATA_DIR"); dir != "" {
		return Location(dir), nil
	}
	if dir := os.Getenv("XDG_DATA_HOME"); dir != "" && runtime.GOOS != "darwin" {
		return Location(filepath.Join(dir, "jupyter")), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", err
	}
	if runtime.GOOS == "darwin" {
		return Location(filepath.Join(home, "Library", "Jupyter")), nil
	}
	return Location(filepath.Join(home, ".local", "share", "jupyter")), nil
}

// SysPrefix returns the location in the active virtual or conda environment
// or, if none is active, that of the Python on PATH.
func SysPrefix() (Location, error) {
	if dir := cmp.Or(os.Getenv("VIRTUAL_ENV"), os.Getenv("CONDA_PREFIX")); dir != "" {
		return Prefix(dir), nil
	}
	for _, python := range []string{"python3", "python"} {
		if dir, err := exec.Command(python, "-c", "import sys; print(sys.prefix)").Output(); err == nil {
			return Prefix(strings.TrimSuffix(string(dir), "\n")), nil
		}
	}
	return "", errors.New("found no Python environment: activate one, or name its directory as the prefix")
}

// Prefix returns the location in the environment at dir.
func Prefix(dir string) Location {
	return Location(filepath.Join(dir, "share", "jupyter"))
}

func (l Location) folder() (string, error) {
	return filepath.Abs(filepath.Join(string(l), "kernels", name))
}
