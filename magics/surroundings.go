package magics

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gokernel/interp"
)

// surroundings are what cells have changed outside the notebook's names, and later cells may rely on.
// They are a stored format.
type surroundings struct {
	// Settings are the lines of setting magics that have run, in order.
	Settings []string `json:"settings,omitempty"`
	// The directories are relative if they are inside the one that the kernel started in, so that it can be moved.
	Directory string            `json:"directory,omitempty"`
	Previous  string            `json:"previous_directory,omitempty"`
	Set       map[string]string `json:"set,omitempty"`
	Unset     []string          `json:"unset,omitempty"`
}

type process struct {
	directory   string
	environment map[string]string
}

func currentProcess() process {
	p := process{environment: map[string]string{}}
	p.directory, _ = os.Getwd() // which may have been removed
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		p.environment[name] = value
	}
	delete(p.environment, "PWD")
	return p
}

// noteSetting follows a part of a cell that has succeeded.
func (s *Shell) noteSetting(p part) {
	if p.magic != nil && slices.Contains(settingMagics, p.magic.name) && len(p.args) > 0 {
		s.settings = append(s.settings, p.magic.name+" "+strings.Join(p.args, " "))
	}
}

// surroundingsSince compares with the process itself, and so finds what os.Chdir and os.Setenv did too.
func (s *Shell) surroundingsSince(start process) surroundings {
	relative := func(path string) string {
		if inside, err := filepath.Rel(start.directory, path); err == nil && filepath.IsLocal(inside) {
			return inside
		}
		return path
	}
	now := currentProcess()
	changed := surroundings{Settings: s.settings, Directory: relative(now.directory), Previous: relative(s.previousDirectory), Set: map[string]string{}}
	for name, value := range now.environment {
		if old, wasSet := start.environment[name]; !wasSet || old != value {
			changed.Set[name] = value
		}
	}
	for name := range start.environment {
		if _, isSet := now.environment[name]; !isSet {
			changed.Unset = append(changed.Unset, name)
		}
	}
	return changed
}

// restore is for a kernel that has just started.
func (s *Shell) restore(saved surroundings) error {
	for name, value := range saved.Set {
		if err := os.Setenv(name, value); err != nil {
			return err
		}
	}
	for _, name := range saved.Unset {
		_ = os.Unsetenv(name) // which cannot fail
	}
	if saved.Previous != "" {
		s.previousDirectory, _ = filepath.Abs(saved.Previous)
	}
	if saved.Directory != "" {
		if err := os.Chdir(saved.Directory); err != nil {
			return err
		}
		_ = os.Setenv("PWD", currentProcess().directory)
	}
	for _, line := range saved.Settings {
		if _, err := s.run(interp.Cell{Code: line}); err != nil {
			return fmt.Errorf("%s: %w", line, err)
		}
	}
	return nil
}
