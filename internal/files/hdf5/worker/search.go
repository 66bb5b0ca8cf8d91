package worker

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ebitengine/purego"

	"gokernel/internal/libpath"
)

// PathVariable lists the only folders, or installation prefixes, to search for the library.
const PathVariable = "GOKERNEL_HDF5_PATH"

// wheelFolder is where h5py's wheel has its libraries, each with a hash in its name.
const wheelFolder = "h5py.libs"

// sonames are those of HDF5 2, 1.14, 1.12 and 1.10.
var sonames = []string{".so.320", ".so.310", ".so.200", ".so.103", ".so.101", ".so"}

// candidates lists the files that may be the library, best first.
func candidates() (files []string) {
	folders := libpath.Search(wheelFolder)
	if chosen := os.Getenv(PathVariable); chosen != "" {
		folders = libpath.Under(wheelFolder, filepath.SplitList(chosen)...)
	}
	for _, folder := range folders {
		if folder != libpath.Loader {
			files = append(files, matching(folder, "libhdf5.so*", "libhdf5_serial.so*", "libhdf5-*.so*")...)
			continue
		}
		for _, suffix := range sonames {
			files = append(files, "libhdf5"+suffix, "libhdf5_serial"+suffix) // the second is Debian's
		}
	}
	return files
}

func matching(folder string, patterns ...string) (files []string) {
	for _, pattern := range patterns {
		names, _ := fs.Glob(os.DirFS(folder), pattern) // the patterns are well formed
		for _, name := range slices.Backward(names) {
			files = append(files, filepath.Join(folder, name))
		}
	}
	return files
}

// findLibrary opens the first copy that works.
func findLibrary() uintptr {
	var unloadable error
	for _, file := range candidates() {
		handle, err := dlopen(file)
		if err == nil {
			err = checkVersion(file, handle)
		}
		if err == nil {
			return handle
		}
		if unloadable == nil && (filepath.IsAbs(file) || handle != 0) {
			unloadable = err
		}
	}
	panic(failure(advice(unloadable)))
}

// dlopen first loads a wheel's other libraries if need be, since only h5py's own modules say where those are.
func dlopen(file string) (uintptr, error) {
	const mode = purego.RTLD_NOW | purego.RTLD_GLOBAL // global, for the sake of filter plug-ins
	handle, err := purego.Dlopen(file, mode)
	if err == nil || !strings.HasPrefix(filepath.Base(file), "libhdf5-") {
		return handle, err
	}
	others := matching(filepath.Dir(file), "lib*-*.so*")
	for range others { // each pass loads those whose own needs are met
		for _, other := range others {
			_, _ = purego.Dlopen(other, mode)
		}
	}
	return purego.Dlopen(file, mode)
}

// libraryVersion has the major, minor and release numbers.
var libraryVersion [3]uint32

func libraryIsAtLeast(version ...uint32) bool { return slices.Compare(libraryVersion[:], version) >= 0 }

func checkVersion(file string, handle uintptr) error {
	get, err := purego.Dlsym(handle, "H5get_libversion")
	if err != nil {
		return err
	}
	v := &libraryVersion
	purego.SyscallN(get, uintptr(first(v[0:])), uintptr(first(v[1:])), uintptr(first(v[2:])))
	if !libraryIsAtLeast(1, 10, 2) {
		_ = purego.Dlclose(handle) // it has just been opened
		return fmt.Errorf("%s is HDF5 %d.%d.%d, and 1.10.2 or later is needed", file, v[0], v[1], v[2])
	}
	return nil
}

func advice(unloadable error) string {
	text := "libhdf5 was not found, and HDF5 and MAT v7.3 files need it."
	if unloadable != nil {
		text += fmt.Sprintf("\nA copy could not be loaded: %v", unloadable)
	}
	text += "\nInstall it into Jupyter's environment with one of\n    conda install -c conda-forge h5py\n    pip install h5py\n"
	if folders := os.Getenv(PathVariable); folders != "" {
		return text + fmt.Sprintf("and add that environment to %s: only %s was searched.", PathVariable, folders)
	}
	return text + fmt.Sprintf("or set %s to the folder that holds it.", PathVariable)
}
