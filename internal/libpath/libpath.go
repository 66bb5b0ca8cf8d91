// Package libpath says where to look for a shared library that is loaded at run time. Labs often have
// one only inside a conda environment or a Python wheel, which the dynamic loader does not search.
//
// It only reads the environment and folders, and starts no process.
package libpath

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// Loader stands, in a list of folders, for wherever the dynamic loader looks. Joining it to a file's
// name gives the bare name, which is what dlopen needs for that.
const Loader = ""

// Search lists the folders that may hold a library, best first: those of the environments that are
// active or hold the kernel, then Loader, and then those of the remaining Environments, of the other
// prefixes, and of ~/.local, /usr/local and /usr.
// wheel is a pattern for the library's folder under site-packages, such as "h5py.libs" or "nvidia/*/lib".
func Search(wheel string, others ...string) []string {
	rest := Under(wheel, slices.Concat(onPath(), others, sharedPrefixes())...)
	return unique(slices.Concat(Under(wheel, chosen()...), []string{Loader}, rest))
}

// Under lists the folders that exist and may hold a library, for each prefix in turn. A prefix may
// itself be such a folder. Empty prefixes are skipped.
func Under(wheel string, prefixes ...string) []string {
	layouts := []string{".", "lib64", "lib", "lib/python3*/site-packages/" + wheel, "lib/python3*/dist-packages/" + wheel}
	var folders []string
	for _, prefix := range absolute(prefixes) {
		for _, layout := range layouts {
			matches, _ := fs.Glob(os.DirFS(prefix), layout) // so that a [ in the prefix is not a pattern
			for _, match := range matches {
				folders = append(folders, filepath.Join(prefix, match))
			}
		}
	}
	return unique(folders)
}

func absolute(paths []string) (all []string) {
	for _, path := range paths {
		if full, err := filepath.Abs(path); path != "" && err == nil {
			all = append(all, full)
		}
	}
	return all
}

func unique(paths []string) (first []string) {
	for _, path := range paths {
		if !slices.Contains(first, path) {
			first = append(first, path)
		}
	}
	return first
}
