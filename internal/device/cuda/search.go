package cuda

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"gokernel/internal/libpath"
)

// pathVariable lists the only folders, or installation prefixes, to search for toolkit libraries.
const pathVariable = "GOKERNEL_CUDA_PATH"

// searchPath lists the folders that may hold toolkit libraries, in order of preference.
func searchPath() []string {
	const wheels = "nvidia/*/lib"
	if chosen := os.Getenv(pathVariable); chosen != "" {
		return libpath.Under(wheels, filepath.SplitList(chosen)...)
	}
	return libpath.Search(wheels, os.Getenv("CUDA_HOME"), os.Getenv("CUDA_PATH"), "/usr/local/cuda")
}

// A search chooses among the installed copies of libraries.
type search struct {
	Target
	folders []string
	// loadsNothing has every copy inspected in a child process.
	loadsNothing bool
}

// choose gives the first copy, of one of some CUDA releases, that supports the card. Failing that it
// gives the newest of those that predate the card, or nil. It also says what is wrong with those that it passed over.
func (s *search) choose(c *component, majors []int) (best *candidate, rejections []error) {
	candidates, files := s.candidates(c)
	for _, next := range candidates {
		err := s.vet(next, majors, len(files) > 1)
		switch {
		case err != nil && next.path != "":
			rejections = append(rejections, fmt.Errorf("%s %w", next.path, err))
		case err != nil: // the loader has none
		case !c.predates(s.Target, next.version):
			return next, rejections
		case best == nil || next.version.compare(best.version) > 0:
			best = next
		}
	}
	return best, rejections
}

// candidates lists a component's copies in order of preference, and their files. The loader's copy is
// listed even if it has not been located, since the loader may know more.
func (s *search) candidates(c *component) (candidates []*candidate, files []os.FileInfo) {
	majors := majorVersions
	if c.sharesFile() {
		majors = []int{0}
	}
	for _, folder := range s.folders {
		for _, major := range majors {
			name := c.files[max(major, slices.Min(majorVersions))]
			next := &candidate{component: c, file: filepath.Join(folder, name), major: major}
			next.path = next.file
			if folder == libpath.Loader {
				next.path = libpath.Locate(name)
			}
			info, err := os.Stat(next.path)
			switch {
			case err == nil && !slices.ContainsFunc(files, func(seen os.FileInfo) bool { return os.SameFile(seen, info) }):
				candidates, files = append(candidates, next), append(files, info)
			case err != nil && folder == libpath.Loader:
				candidates = append(candidates, next)
			}
		}
	}
	return candidates, files
}

// vet inspects a copy, and says why it will not do. A library cannot be unloaded, and others would bind
// to it by name. So one that may yet lose to a rival is inspected in a child process.
func (s *search) vet(c *candidate, majors []int, hasRivals bool) error {
	if c.major != 0 {
		if err := s.unwanted(c.major, majors); err != nil {
			return err
		}
	}
	mayLose := c.major == 0 || c.major == 12 && s.Capability >= blackwell
	if err := c.inspect(s.loadsNothing || hasRivals && mayLose); err != nil {
		return err
	}
	if err := s.unwanted(c.major, majors); err != nil {
		return err
	}
	if c.endsBeforeTuring(s.Target) && c.version.compare(c.voltaUntil) >= 0 {
		return fmt.Errorf("is %s %v, and %v dropped this card (sm_%d)", c.name, c.version, c.voltaUntil, s.Capability)
	}
	for _, need := range c.needs {
		found, _ := s.choose(need, []int{c.major})
		if found == nil {
			return fmt.Errorf("needs %s for CUDA %d", need.name, c.major)
		}
		c.needed = append(c.needed, found)
	}
	return nil
}

func (s *search) unwanted(major int, majors []int) error {
	if err := s.objection(major); err != nil || slices.Contains(majors, major) {
		return err
	}
	return fmt.Errorf("is for CUDA %d", major)
}
