package kernelspec

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"gokernel/internal/files/atomicfile"
)

// ErrNotInstalled is wrapped by Uninstall's error when there is nothing to remove.
var ErrNotInstalled = errors.New(name + " is not installed")

// Install registers a copy of the running binary, and returns the kernel's folder.
//
// Over an earlier install it upgrades: running kernels carry on, and an "env"
// that the user has added to kernel.json stays.
func Install(location Location) (folder string, err error) {
	binary, err := os.Executable()
	if err != nil {
		return "", err
	}
	if folder, err = location.folder(); err != nil {
		return "", err
	}
	return folder, install(folder, binary)
}

func install(folder, binary string) error {
	earlier, err := readOwnSpec(folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}

	program, err := os.ReadFile(binary)
	if err != nil {
		return err
	}
	if err := atomicfile.Put(filepath.Join(folder, name), program, 0o755); err != nil {
		return err
	}
	for _, file := range logoFiles() {
		logo, err := files.ReadFile("files/" + file)
		if err != nil {
			return err
		}
		if err := atomicfile.Put(filepath.Join(folder, file), logo, 0o644); err != nil {
			return err
		}
	}

	// Last, because Jupyter offers the kernel as soon as this file exists.
	spec, err := newSpec(filepath.Join(folder, name), earlier.Env)
	if err != nil {
		return err
	}
	return atomicfile.Put(filepath.Join(folder, specFile), spec, 0o644)
}

// Uninstall removes the files that Install wrote, and returns the kernel's
// folder. That goes too, unless the user has put something else in it.
func Uninstall(location Location) (folder string, err error) {
	if folder, err = location.folder(); err != nil {
		return "", err
	}
	if _, err := readOwnSpec(folder); errors.Is(err, fs.ErrNotExist) {
		return folder, fmt.Errorf("%w in %s", ErrNotInstalled, filepath.Dir(folder))
	} else if err != nil {
		return folder, err
	}
	// kernel.json goes last, so that an uninstall that fails can be repeated.
	for _, file := range append(logoFiles(), name, specFile) {
		if err := os.Remove(filepath.Join(folder, file)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return folder, err
		}
	}
	if others, err := os.ReadDir(folder); err != nil || len(others) > 0 {
		return folder, err
	}
	return folder, os.Remove(folder)
}
