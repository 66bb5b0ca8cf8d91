package cuda

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/ebitengine/purego"
)

// A component is a library of the toolkit, which is installed apart from the driver.
type component struct {
	name, purpose string
	optional      bool           // most work needs none of it
	files         map[int]string // by CUDA's major version
	conda, wheel  string

	versionGetter string
	blackwellFrom version // the first release with machine code for those cards
	voltaUntil    version // the release that dropped the cards before Turing, unless that came with CUDA 13

	// A library asks the loader for others by name. Outside the system's folders the loader finds
	// nothing, or another release's file, unless the right one is open already.
	dependencies []string     // relative to its folder, and opened before it; %d is CUDA's major version
	parts        []string     // patterns for files beside it, which are opened after it
	needs        []*component // of the same major version of CUDA
}

var components = []*component{nvrtc, cufft, cublas, cudnn, cusolver}

// A version is a library's own: major, minor and patch.
type version [3]int

func (v version) compare(w version) int { return slices.Compare(v[:], w[:]) }

func (v version) String() string {
	if v[2] == 0 {
		return fmt.Sprintf("%d.%d", v[0], v[1])
	}
	return fmt.Sprintf("%d.%d.%d", v[0], v[1], v[2])
}

// sharesFile reports whether the component's file has one name for all releases of CUDA.
func (c *component) sharesFile() bool { return c.files[12] == c.files[13] }

// predates reports whether a release is older than the card. It may still work, through PTX.
func (c *component) predates(t Target, v version) bool {
	return t.Capability >= blackwell && v.compare(c.blackwellFrom) < 0
}

// endsBeforeTuring reports whether the card needs a release before voltaUntil.
func (c *component) endsBeforeTuring(t Target) bool {
	return t.Capability < turing && c.voltaUntil != version{}
}

// load opens the best copy for a target.
func (c *component) load(t Target, describe func(int32) error) (*library, error) {
	s := &search{Target: t, folders: searchPath()}
	best, _ := s.choose(c, t.majors())
	if best == nil {
		return nil, c.missing(t)
	}
	return best.open(describe)
}

// A candidate is an installed copy of a component.
type candidate struct {
	*component
	file  string // a bare name for the loader's copy
	major int    // of CUDA; 0 until inspected, if the name does not tell

	// These are known once it has been inspected.
	path    string
	version version
	needed  []*candidate
}

func (c *candidate) open(describe func(int32) error) (*library, error) {
	for _, needed := range c.needed {
		if _, err := needed.open(nil); err != nil {
			return nil, err
		}
	}
	preload(c.dependencyFiles())
	lib, err := open(c.file, describe)
	if err == nil && filepath.IsAbs(c.file) {
		preload(c.partFiles())
	}
	return lib, err
}

// preload leaves a failure to the library, which reports it if it needs the file.
func preload(files []string) {
	for _, file := range files {
		_, _ = purego.Dlopen(file, purego.RTLD_NOW|purego.RTLD_LOCAL)
	}
}

func (c *candidate) dependencyFiles() (files []string) {
	for _, name := range c.dependencies {
		if filepath.IsAbs(c.file) {
			files = append(files, filepath.Join(filepath.Dir(c.file), strings.ReplaceAll(name, "%d", strconv.Itoa(c.major))))
		}
	}
	return files
}

func (c *candidate) partFiles() (files []string) {
	folder := filepath.Dir(c.file)
	for _, pattern := range c.parts {
		names, _ := fs.Glob(os.DirFS(folder), pattern) // the patterns are well formed
		for _, name := range names {
			files = append(files, filepath.Join(folder, name))
		}
	}
	return files
}
