// Notices prints the licences of everything that is linked into a Go command.
//
// Usage: go run ./scripts/notices ./cmd/gokernel
package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

type module struct {
	Path, Version, Dir string
	Main               bool
}

type goPackage struct {
	ImportPath, Dir string
	Module          *module // nil in the standard library
}

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: notices PACKAGE")
	}
	if err := printNotices(os.Args[1]); err != nil {
		log.Fatal("notices: ", err)
	}
}

func printNotices(command string) error {
	linked, err := linkedModules(command)
	if err != nil {
		return err
	}
	fmt.Println("gokernel contains the following software and fonts, each under the terms that follow its name.")
	if err := printGo(linked); err != nil {
		return err
	}
	for _, path := range slices.Sorted(maps.Keys(linked)) {
		if err := printModule(linked[path]); err != nil {
			return err
		}
	}
	return nil
}

// linkedModules groups a command's packages by module, leaving out its own and the standard library.
func linkedModules(command string) (map[string][]goPackage, error) {
	listing, err := runGo("list", "-deps", "-json=ImportPath,Dir,Module", command)
	if err != nil {
		return nil, err
	}
	linked := map[string][]goPackage{}
	for decoder := json.NewDecoder(bytes.NewReader(listing)); decoder.More(); {
		var p goPackage
		if err := decoder.Decode(&p); err != nil {
			return nil, err
		}
		if p.Module != nil && !p.Module.Main {
			linked[p.Module.Path] = append(linked[p.Module.Path], p)
		}
	}
	return linked, nil
}

func printGo(linked map[string][]goPackage) error {
	root, err := runGo("env", "GOROOT")
	if err != nil {
		return err
	}
	folder := strings.TrimSpace(string(root))
	if sys := linked["golang.org/x/sys"]; len(licenceFiles(folder)) == 0 && len(sys) > 0 {
		folder = sys[0].Module.Dir // Debian's Go comes without the files, and these are the same
	}
	return printSection("The Go runtime and standard library, "+runtime.Version(), folder, licenceFiles(folder))
}

// printModule looks in the folder of each linked package, and in those above it.
func printModule(packages []goPackage) error {
	m := packages[0].Module
	var files []string
	for _, p := range packages {
		for folder := p.Dir; strings.HasPrefix(folder, m.Dir); folder = filepath.Dir(folder) {
			files = append(files, licenceFiles(folder)...)
		}
	}
	slices.Sort(files)
	if err := printSection(m.Path+" "+m.Version, m.Dir, slices.Compact(files)); err != nil {
		return err
	}
	return printExtras(packages)
}

func printSection(title, root string, files []string) error {
	if len(files) == 0 {
		return fmt.Errorf("found no licence for %s in %s", title, root)
	}
	rule := strings.Repeat("=", 80)
	fmt.Printf("\n%s\n%s\n%s\n", rule, title, rule)
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			return err
		}
		printText(strings.TrimPrefix(file, root+"/"), string(text))
	}
	return nil
}

func printText(name, text string) {
	fmt.Printf("\n--- %s ---\n\n%s\n", name, strings.ToValidUTF8(strings.Trim(text, "\n"), "?"))
}

func runGo(args ...string) ([]byte, error) {
	output, err := exec.Command("go", args...).Output()
	if failure, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("go %s: %s", args[0], failure.Stderr)
	}
	return output, err
}
