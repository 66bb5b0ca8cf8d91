// Package toolchain tests what the project assumes about Go and x/tools beyond their documentation.
// docs/go-upgrades.md lists it all.
package toolchain

import (
	"go/version"
	"os"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/mod/modfile"
)

// A test can only probe what somebody thought of, so a new version has to be signed off on the page.
func TestThePageNamesTheVersionsInUse(t *testing.T) {
	page, err := os.ReadFile("../../docs/go-upgrades.md")
	if err != nil {
		t.Fatal(err)
	}
	text, err := os.ReadFile("../../go.mod")
	if err != nil {
		t.Fatal(err)
	}
	module, err := modfile.Parse("go.mod", text, nil)
	if err != nil {
		t.Fatal(err)
	}
	inUse := []string{version.Lang(strings.Fields(runtime.Version())[0])}
	for _, required := range module.Require {
		if path := required.Mod.Path; path == "golang.org/x/tools" || path == "github.com/traefik/yaegi" {
			inUse = append(inUse, required.Mod.String())
		}
	}
	for _, name := range inUse {
		if !strings.Contains(string(page), "`"+name+"`") {
			t.Errorf("%s is new here. Go through docs/go-upgrades.md, and then name it there.", name)
		}
	}
}
