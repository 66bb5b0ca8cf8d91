package cuda

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
)

// A Survey says which copy of each toolkit library a target gets, and how to install what it lacks.
type Survey struct {
	Findings []Finding
	// Advice has one command that installs all that is missing or older than the card. It is "" if nothing is.
	Advice string
}

// A Finding is the copy of a library that is chosen, or why there is none.
type Finding struct {
	Name, Path, Version string
	Optional            bool
	// Predates is true for a copy that is older than the card.
	Predates bool
	Err      error
}

// NewSurvey makes the choices that loading the libraries would, but loads none.
func NewSurvey(t Target) (survey Survey) {
	s := &search{Target: t, folders: searchPath(), loadsNothing: true}
	major := s.majorToInstall()
	var wanted []*component
	for _, c := range components {
		best, rejections := s.choose(c, t.majors())
		finding := Finding{Name: c.name, Optional: c.optional}
		if best == nil {
			finding.Err = &MissingLibraryError{component: c, major: major, rejections: rejections}
		} else {
			finding.Path, finding.Version, finding.Predates = best.path, best.version.String(), c.predates(t, best.version)
		}
		survey.Findings = append(survey.Findings, finding)
		if best != nil && !finding.Predates {
			continue
		}
		for _, need := range c.needs {
			if found, _ := s.choose(need, []int{major}); found == nil && !slices.Contains(wanted, need) {
				wanted = append(wanted, need)
			}
		}
		wanted = append(wanted, c)
	}
	if len(wanted) > 0 {
		survey.Advice = advice(t, major, wanted)
	}
	return survey
}

// majorToInstall keeps to the CUDA that is there, if it will do, since a conda environment can hold only one.
func (s *search) majorToInstall() int {
	if compiler, _ := s.choose(nvrtc, s.majors()); compiler != nil {
		return compiler.major
	}
	return s.majors()[0]
}

func advice(t Target, major int, wanted []*component) string {
	text := "Install what is lacking with\n    " + installCommand(t, major, wanted)
	if folders := os.Getenv(pathVariable); folders != "" {
		text += fmt.Sprintf("\nand add that environment to %s: only %s was searched.", pathVariable, folders)
	}
	return text
}

// MissingLibraryError names a toolkit library of which no suitable copy was found.
type MissingLibraryError struct {
	*component
	major      int
	rejections []error
	advice     string
}

// missing gives the error for a library that could not be loaded, with the advice that a Survey gives.
func (c *component) missing(t Target) error {
	survey := NewSurvey(t)
	missing, ok := errors.AsType[*MissingLibraryError](survey.Findings[slices.Index(components, c)].Err)
	if !ok {
		return c.needsRestart()
	}
	missing.advice = survey.Advice
	return missing
}

func (c *component) needsRestart() error {
	return fmt.Errorf("a suitable %s is installed, but another copy was loaded first. Restart the kernel", c.name)
}

func (e *MissingLibraryError) Error() string {
	lines := []string{fmt.Sprintf("%s (%s) was not found, and %s on the GPU need it.", e.name, e.files[e.major], e.purpose)}
	for _, rejection := range e.rejections {
		lines = append(lines, rejection.Error()+".")
	}
	return strings.TrimSpace(strings.Join(append(lines, e.advice), "\n"))
}
