// Package cuda is a thin binding to the CUDA driver, NVRTC, cuFFT, cuBLAS and cuDNN. The libraries are
// loaded when first needed, so the binary builds without a toolkit and starts without a GPU.
//
// Everything that works on a context must be called inside Context.Do.
package cuda

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/ebitengine/purego"

	"gokernel/internal/libpath"
)

// A library is an open shared library whose functions return a status, 0 for success.
type library struct {
	file     string
	handle   uintptr
	describe func(status int32) error
	symbols  *sync.Map // addresses by name
}

// call runs a function of the library. The directive keeps what its arguments point to in place.
//
//go:uintptrescapes
func (l *library) call(name string, args ...uintptr) error {
	symbol, err := l.symbol(name)
	if err != nil {
		return err
	}
	if status, _, _ := purego.SyscallN(symbol, args...); int32(status) != 0 {
		return fmt.Errorf("%s: %w", name, l.describe(int32(status)))
	}
	return nil
}

func (l *library) symbol(name string) (uintptr, error) {
	if symbol, ok := l.symbols.Load(name); ok {
		return symbol.(uintptr), nil
	}
	symbol, err := purego.Dlsym(l.handle, name)
	if err != nil {
		return 0, fmt.Errorf("the installed CUDA is too old: %w", err)
	}
	l.symbols.Store(name, symbol)
	return symbol, nil
}

func open(file string, describe func(int32) error) (*library, error) {
	handle, err := purego.Dlopen(file, purego.RTLD_NOW|purego.RTLD_LOCAL)
	if err != nil {
		return nil, err
	}
	return &library{file: file, handle: handle, describe: describe, symbols: &sync.Map{}}, nil
}

// A component is a library of the toolkit, which is installed apart from the driver.
type component struct {
	name, purpose string
	files         map[int]string // by CUDA's major version
	conda, wheel  string
	companion     string // a pattern for a file beside it that it loads by name
	// builtFor gives the CUDA major version of a copy, where the file's name does not tell.
	builtFor func(*library) int
	// optional is true if most work needs none of it.
	optional bool
}

// majorVersions are the CUDA releases that are supported, newest first.
var majorVersions = []int{13, 12}

// load opens the newest copy of c that a driver for the given CUDA major version can run.
func (c component) load(newest int, describe func(int32) error) (*library, error) {
	missing := &MissingLibraryError{component: c, major: min(newest, majorVersions[0])}
	folders := searchPath()
	for _, major := range majorVersions {
		if major > newest {
			continue
		}
		for _, folder := range folders {
			file := filepath.Join(folder, c.files[major])
			if _, err := os.Stat(file); folder != libpath.Loader && err != nil {
				continue
			}
			lib, err := open(file, describe)
			if err == nil && c.builtFor != nil {
				err = lib.keepIfFor(major, c.builtFor(lib))
			}
			if err == nil {
				c.loadCompanion(folder)
				return lib, nil
			}
			if folder != libpath.Loader {
				missing.unloadable = err
			}
		}
	}
	return nil, missing
}

// keepIfFor closes a copy that is for another CUDA, or the loader would give its parts to the next copy.
func (l *library) keepIfFor(wanted, actual int) error {
	if actual == wanted {
		return nil
	}
	_ = purego.Dlclose(l.handle) // it has just been opened
	return fmt.Errorf("%s is for CUDA %d", l.file, actual)
}

// loadCompanion spares the library a search that fails outside the system's folders.
// If this fails too, the library reports it when it needs the file.
func (c component) loadCompanion(folder string) {
	if c.companion == "" || folder == libpath.Loader {
		return
	}
	files, _ := filepath.Glob(filepath.Join(folder, c.companion))
	for _, file := range files {
		_, _ = purego.Dlopen(file, purego.RTLD_NOW|purego.RTLD_LOCAL)
	}
}

// Finding is where a toolkit library was found, or why it was not.
type Finding struct {
	Name, File string
	Optional   bool
	Err        error
}

// FindLibraries looks for every toolkit library that is used, for the given CUDA major version or an earlier one.
func FindLibraries(major int) (findings []Finding) {
	for _, c := range []component{nvrtc, cufft, cublas, cudnn} {
		lib, err := c.load(major, nil)
		finding := Finding{Name: c.name, Optional: c.optional, Err: err}
		if err == nil {
			finding.File = lib.file
		}
		findings = append(findings, finding)
	}
	return findings
}

// MissingLibraryError names a toolkit library that was not found, and says how to install it.
type MissingLibraryError struct {
	component
	major      int
	unloadable error // why a copy that was found could not be loaded
}

func (e *MissingLibraryError) Error() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s (%s) was not found, and %s on the GPU need it.", e.name, e.files[e.major], e.purpose)
	if e.unloadable != nil {
		fmt.Fprintf(&text, "\nA copy could not be loaded: %v", e.unloadable)
	}
	wheel := fmt.Sprintf("%s-cu%d", e.wheel, e.major)
	if e.major >= 13 && e.builtFor == nil {
		wheel = e.wheel // from CUDA 13 on, the toolkit's own wheels have no suffix
	}
	fmt.Fprintf(&text, "\nInstall it into Jupyter's environment with one of\n"+
		"    conda install -c conda-forge %s cuda-version=%d\n    pip install %s\n", e.conda, e.major, wheel)
	if folders := os.Getenv(pathVariable); folders != "" {
		fmt.Fprintf(&text, "and add its folder to %s: only %s was searched.", pathVariable, folders)
	} else {
		fmt.Fprintf(&text, "or set %s to the folders that hold CUDA's libraries.", pathVariable)
	}
	return text.String()
}

// TrimHostHeap gives back the C heap that a closed context leaves free. glibc would otherwise keep
// some of it for each thread that a context was opened on. Other C libraries need no help.
func TrimHostHeap() {
	if trim, err := purego.Dlsym(purego.RTLD_DEFAULT, "malloc_trim"); err == nil {
		purego.SyscallN(trim, 0)
	}
}
