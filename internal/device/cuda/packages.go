package cuda

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gokernel/internal/libpath"
)

// installCommand installs libraries into the first environment that is searched, with its own package manager.
func installCommand(t Target, major int, wanted []*component) string {
	var wheels, packages []string
	for _, c := range wanted {
		wheels = append(wheels, c.wheelFor(t, major))
		packages = append(packages, c.conda+inCondaSyntax.Replace(c.constraint(t, major)))
	}
	for _, prefix := range libpath.Environments() {
		python := filepath.Join(prefix, "bin", "python3")
		venv, _ := os.ReadFile(filepath.Join(prefix, "pyvenv.cfg"))
		switch {
		case exists(filepath.Join(prefix, "conda-meta")):
			pin := fmt.Sprint("cuda-version=", major)
			return shellLine([]string{condaProgram(), "install", "-p", prefix, "-c", "conda-forge"}, packages, []string{pin})
		case strings.Contains(string(venv), "\nuv = "): // it has no pip
			return shellLine([]string{"uv", "pip", "install", "--python", python}, wheels)
		case exists(python):
			return shellLine([]string{python, "-m", "pip", "install"}, wheels)
		}
	}
	return shellLine([]string{"python3", "-m", "pip", "install", "--user"}, wheels)
}

var inCondaSyntax = strings.NewReplacer("==", "=", ".*", "")

// constraint limits a package to the releases that support the card, and whose file has the name that is looked for.
func (c *component) constraint(t Target, major int) string {
	_, number, _ := strings.Cut(c.files[major], ".so.")
	switch {
	case c.endsBeforeTuring(t):
		return fmt.Sprintf(">=%s,<%v", number, c.voltaUntil)
	case t.Capability >= blackwell && major == 12:
		return fmt.Sprintf(">=%v,<%d", c.blackwellFrom, c.blackwellFrom[0]+1)
	}
	return "==" + number + ".*"
}

func (c *component) wheelFor(t Target, major int) string {
	if major >= 13 && !c.sharesFile() { // from then on, the toolkit's own wheels have no suffix
		return c.wheel + c.constraint(t, major)
	}
	return fmt.Sprintf("%s-cu%d%s", c.wheel, major, c.constraint(t, major))
}

func condaProgram() string {
	for _, name := range []string{"conda", "mamba", "micromamba"} {
		if _, err := exec.LookPath(name); err == nil {
			return name
		}
	}
	return "conda"
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

var plainWord = regexp.MustCompile(`^[\w./=-]+$`)

func shellLine(groups ...[]string) string {
	words := slices.Concat(groups...)
	for i, word := range words {
		if !plainWord.MatchString(word) {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}
