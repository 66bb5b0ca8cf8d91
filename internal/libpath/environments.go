package libpath

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// PrefixVariable lists the environments in which the kernel was installed. It is set in kernel.json,
// because some front ends, such as VS Code, activate no environment.
const PrefixVariable = "GOKERNEL_PREFIX"

// Environments lists the prefixes of the user's conda and Python environments, best first: the active
// ones, those that install recorded, the one that holds this program, and those of the jupyter and
// python3 on PATH. ~/.local, /usr/local and /usr do not count as environments.
func Environments() []string { return unique(slices.Concat(chosen(), onPath())) }

// chosen lists the environments that the user has activated, or installed the kernel in.
func chosen() []string {
	prefixes := []string{os.Getenv("VIRTUAL_ENV"), os.Getenv("CONDA_PREFIX")}
	prefixes = append(prefixes, filepath.SplitList(os.Getenv(PrefixVariable))...)
	if program, err := os.Executable(); err == nil {
		prefixes = append(prefixes, PrefixOf(program))
	}
	return withoutShared(prefixes)
}

func onPath() (prefixes []string) {
	for _, name := range []string{"jupyter", "python3"} {
		if program, err := exec.LookPath(name); err == nil {
			target, _ := filepath.EvalSymlinks(program) // as pipx and uv install it
			prefixes = slices.Concat(prefixes, []string{PrefixOf(program), PrefixOf(target)}, behindShim(program))
		}
	}
	return withoutShared(prefixes)
}

func withoutShared(prefixes []string) []string {
	shared := append(sharedPrefixes(), "/")
	return slices.DeleteFunc(absolute(prefixes), func(prefix string) bool { return slices.Contains(shared, prefix) })
}

func sharedPrefixes() []string {
	prefixes := []string{"/usr/local", "/usr"}
	if home, err := os.UserHomeDir(); err == nil {
		return slices.Insert(prefixes, 0, filepath.Join(home, ".local"))
	}
	return prefixes
}

// PrefixOf gives the prefix that holds a program or an installed kernel, or "".
func PrefixOf(program string) string {
	folder := filepath.Dir(program)
	if filepath.Base(folder) == "bin" {
		return filepath.Dir(folder)
	}
	if prefix, ok := strings.CutSuffix(filepath.Dir(folder), "/share/jupyter/kernels"); ok {
		return prefix
	}
	return ""
}

// behindShim gives the Pythons that a shim of pyenv's would try. Asking pyenv takes a tenth of a second.
func behindShim(program string) (prefixes []string) {
	root, isShim := strings.CutSuffix(filepath.Dir(program), "/shims")
	if !isShim {
		return nil
	}
	for _, version := range pyenvVersions(root) {
		prefix := filepath.Join(root, "versions", version)
		if exists(prefix) {
			prefixes = append(prefixes, prefix)
			continue
		}
		releases, _ := filepath.Glob(prefix + ".*") // 3.12 means the latest 3.12.x
		slices.SortStableFunc(releases, func(a, b string) int { return len(a) - len(b) })
		prefixes = append(prefixes, releases[max(len(releases)-1, 0):]...)
	}
	return prefixes
}

func pyenvVersions(root string) []string {
	if versions := os.Getenv("PYENV_VERSION"); versions != "" {
		return strings.Split(versions, ":")
	}
	folder, _ := os.Getwd()
	for {
		if text, err := os.ReadFile(filepath.Join(folder, ".python-version")); err == nil {
			return strings.Fields(string(text))
		}
		if filepath.Dir(folder) == folder {
			text, _ := os.ReadFile(filepath.Join(root, "version")) // without it, pyenv uses the system's Python
			return strings.Fields(string(text))
		}
		folder = filepath.Dir(folder)
	}
}
