package kernelspec

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gokernel/internal/files/atomicfile"
	"gokernel/internal/libpath"
)

// ErrNotInstalled is wrapped by Uninstall's error when there is nothing to remove.
var ErrNotInstalled = errors.New(name + " is not installed")

// Install registers a copy of the running binary, and returns the kernel's folder.
//
// Over an earlier install it upgrades: running kernels carry on, and an "env"
// that the user has added to kernel.json stays. At the User location, which is in no
// environment, it records the active one, so that the kernel finds its libraries.
func Install(location Location) (folder string, err error) {
	binary, err := os.Executable()
	if err != nil {
		return "", err
	}
	if folder, err = location.folder(); err != nil {
		return "", err
	}
	var environments []string
	if user, _ := User(); location == user {
		environments = libpath.Environments()
	}
	return folder, install(folder, binary, environments[:min(len(environments), 1)]...)
}

func install(folder, binary string, environments ...string) error {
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
	if err := putBinary(folder, program); err != nil {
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
	if err := putManual(folder); err != nil {
		return err
	}

	// Last, because Jupyter offers the kernel as soon as this file exists.
	spec, err := newSpec(filepath.Join(folder, name), withEnvironments(earlier.Env, environments))
	if err != nil {
		return err
	}
	return atomicfile.Put(filepath.Join(folder, specFile), spec, 0o644)
}

// withEnvironments puts prefixes before those that earlier installs recorded, if they still exist.
func withEnvironments(env map[string]string, prefixes []string) map[string]string {
	for _, earlier := range filepath.SplitList(env[libpath.PrefixVariable]) {
		if _, err := os.Stat(earlier); err == nil && !slices.Contains(prefixes, earlier) {
			prefixes = append(prefixes, earlier)
		}
	}
	if len(prefixes) == 0 {
		return env
	}
	updated := map[string]string{}
	maps.Copy(updated, env)
	updated[libpath.PrefixVariable] = strings.Join(prefixes, string(filepath.ListSeparator))
	return updated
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
	for _, file := range slices.Concat(logoFiles(), replacedBinaries(folder), []string{manualFile, name, specFile}) {
		if err := os.Remove(filepath.Join(folder, file)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return folder, err
		}
	}
	if others, err := os.ReadDir(folder); err != nil || len(others) > 0 {
		return folder, err
	}
	return folder, os.Remove(folder)
}
