package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var (
	licenceName = regexp.MustCompile(`(?i)^((un)?licen[cs]e|copying|notice|patents|ofl|third_party_notices)\b`)
	sourceName  = regexp.MustCompile(`\.(go|sh|py)$`)
)

// licenceFiles lists the licences in a folder, with those of code that its authors have taken from others.
func licenceFiles(folder string) (files []string) {
	entries, _ := os.ReadDir(folder) // a module with no files is reported
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		switch {
		case entry.Name() == "THIRD_PARTY_LICENSES":
			inside, _ := os.ReadDir(path)
			for _, file := range inside {
				files = append(files, filepath.Join(path, file.Name()))
			}
		case !entry.IsDir() && licenceName.MatchString(entry.Name()) && !sourceName.MatchString(entry.Name()):
			files = append(files, path)
		}
	}
	return files
}

// An extra is a notice that no file name gives away.
type extra struct {
	packages string // it is due if a linked package's path starts with this
	file     string // within the module
	from, to string // if set, the text is what lies from the one up to the other
	remark   string
}

var extras = []extra{
	{packages: "golang.org/x/image/font/gofont/", file: "font/gofont/ttfs/README"},
	{packages: "golang.org/x/image/font/basicfont", file: "font/basicfont/basicfont.go", from: "// Face7x13 is", to: "var Face7x13"},
	{
		packages: "github.com/golang/freetype/", file: "licenses/ftl.txt",
		remark: "gokernel chooses the FreeType License. It is based in part on the work of the FreeType Team.\n\n",
	},
}

func printExtras(packages []goPackage) error {
	for _, e := range extras {
		if !slices.ContainsFunc(packages, func(p goPackage) bool { return strings.HasPrefix(p.ImportPath, e.packages) }) {
			continue
		}
		data, err := os.ReadFile(filepath.Join(packages[0].Module.Dir, e.file))
		if err != nil {
			return err
		}
		text := string(data)
		if e.from != "" {
			_, rest, starts := strings.Cut(text, e.from)
			middle, _, ends := strings.Cut(rest, e.to)
			if !starts || !ends {
				return fmt.Errorf("the notice in %s of %s has moved", e.file, e.packages)
			}
			text = e.from + middle
		}
		printText(e.file, e.remark+text)
	}
	return nil
}
