package libpath

import (
	"bytes"
	"os"
	"path/filepath"
)

// Locate tells, without loading it, where the dynamic loader is likely to find a library. It gives ""
// if neither LD_LIBRARY_PATH nor the loader's cache has it.
func Locate(name string) string {
	for _, folder := range filepath.SplitList(os.Getenv("LD_LIBRARY_PATH")) {
		if path := filepath.Join(folder, name); exists(path) {
			return path
		}
	}
	cache, _ := os.ReadFile("/etc/ld.so.cache") // its paths are C strings
	before, _, found := bytes.Cut(cache, []byte("/"+name+"\x00"))
	if !found {
		return ""
	}
	return filepath.Join(string(before[bytes.LastIndexByte(before, 0)+1:]), name)
}

// Driver gives the name by which to open one of the GPU driver's libraries. That is the bare name,
// unless the library is only in WSL's folder, which some distributions do not tell the loader about.
func Driver(name string) string {
	if path := filepath.Join("/usr/lib/wsl/lib", name); exists(path) && Locate(name) == "" {
		return path
	}
	return name
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
