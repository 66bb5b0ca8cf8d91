package kernelspec

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gokernel/internal/libpath"
)

// Installed is a kernel as Jupyter would start it.
type Installed struct {
	Binary string
	// Env has the variables under which another program finds the same libraries as the kernel.
	Env map[string]string
}

// Find returns the installed kernel that the Jupyter of the active environment would start.
func Find() (Installed, bool) {
	for _, location := range searchedLocations() {
		folder, err := location.folder()
		if err != nil {
			continue
		}
		s, err := readOwnSpec(folder)
		if err != nil {
			continue
		}
		installed := Installed{Binary: filepath.Join(folder, name), Env: map[string]string{}}
		for variable, value := range s.Env {
			installed.Env[variable] = expand(value)
		}
		if user, _ := User(); location != user { // the kernel also looks in the environment that holds it
			recorded := filepath.SplitList(installed.Env[libpath.PrefixVariable])
			all := append(recorded, libpath.PrefixOf(installed.Binary))
			installed.Env[libpath.PrefixVariable] = strings.Join(all, string(filepath.ListSeparator))
		}
		return installed, true
	}
	return Installed{}, false
}

// searchedLocations follows jupyter_core's order.
func searchedLocations() (locations []Location) {
	for _, dir := range filepath.SplitList(os.Getenv("JUPYTER_PATH")) {
		locations = append(locations, Location(dir))
	}
	var own []Location
	environments := libpath.Environments()
	if len(environments) > 0 {
		own = append(own, Prefix(environments[0]))
	}
	if user, err := User(); err == nil {
		own = append(own, user)
	}
	preference := strings.ToLower(os.Getenv("JUPYTER_PREFER_ENV_PATH"))
	isBase := preference == "" && os.Getenv("VIRTUAL_ENV") == "" && os.Getenv("CONDA_DEFAULT_ENV") == "base"
	if isBase || slices.Contains([]string{"0", "0.0", "n", "no", "off", "false"}, preference) {
		slices.Reverse(own)
	}
	return slices.Concat(locations, own, []Location{Prefix("/usr/local"), Prefix("/usr")})
}

var reference = regexp.MustCompile(`\$(?:\$|(\w+)|\{(\w+)\})`)

// expand replaces $NAME and ${NAME} as Jupyter does, which leaves an unknown one as it is.
func expand(value string) string {
	return reference.ReplaceAllStringFunc(value, func(text string) string {
		if text == "$$" {
			return "$"
		}
		names := reference.FindStringSubmatch(text)
		if set, ok := os.LookupEnv(cmp.Or(names[1], names[2])); ok {
			return set
		}
		return text
	})
}
