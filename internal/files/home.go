package files

import (
	"os"
	"os/user"
	"strings"
)

// ExpandHome replaces a leading ~ or ~name with that user's home folder. As in a shell, it leaves the path alone if there is none.
func ExpandHome(path string) string {
	first, _, _ := strings.Cut(path, "/")
	name, tilde := strings.CutPrefix(first, "~")
	if !tilde {
		return path
	}
	if name == "" {
		if home, err := os.UserHomeDir(); err == nil {
			return home + path[len(first):]
		}
	} else if owner, err := user.Lookup(name); err == nil {
		return owner.HomeDir + path[len(first):]
	}
	return path
}
