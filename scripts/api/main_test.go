package main

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"
)

func apiOf(t *testing.T, folder string) []byte {
	t.Helper()
	var exported bytes.Buffer
	if err := export(&exported, folder); err != nil {
		t.Fatal(err)
	}
	return exported.Bytes()
}

func TestCodeForTheReleaseStillCompiles(t *testing.T) {
	released, err := os.ReadFile("../../tests/testdata/released/api.zip")
	if err != nil {
		t.Fatal(err)
	}
	if tensor := read(t, released)["gokernel/tensor"]; tensor == nil || !tensor.Complete() {
		t.Fatal("the release's API lacks package tensor")
	}
	watch(t, "../..")
	for _, message := range breaks(t, released, apiOf(t, "../..")) {
		t.Error(message)
	}
}

// watch lists the module's folders, since Go's test cache does not see what a child process reads.
func watch(t *testing.T, module string) {
	err := filepath.WalkDir(module, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && path != module && entry.IsDir() && entry.Name()[0] == '.' {
			return fs.SkipDir
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

const example = `
-- go.mod --
module gokernel
go 1.26
-- internal/engine/engine.go --
package engine
type Findings struct { Peak int64; Device Device; cache int }
type Device struct { Name string }
func (Findings) Fits() bool { return true }
func Unseen() {}
-- interp/interp.go --
package interp
import inner "gokernel/internal/engine"
const Limit = 1
type Estimate struct { inner.Findings }
func Default() inner.Device { return inner.Device{} }
-- magics/magics.go --
package magics
import inner "gokernel/internal/engine"
func Show(inner.Device) {}
`

func exampleAPI(t *testing.T, replacements ...string) []byte {
	t.Helper()
	folder := t.TempDir()
	files, err := txtar.FS(txtar.Parse([]byte(strings.NewReplacer(replacements...).Replace(example))))
	if err == nil {
		err = os.CopyFS(folder, files)
	}
	if err != nil {
		t.Fatal(err)
	}
	return apiOf(t, folder)
}

func TestOnlyARealBreakCounts(t *testing.T) {
	const engine, elsewhere = "internal/engine", "internal/compute/estimate"
	before := exampleAPI(t)
	for name, c := range map[string]struct {
		replacements []string
		want         string
	}{
		"a move":                    {[]string{engine, elsewhere}, ""},
		"a new name":                {[]string{"Device Device", "Device Card", "type Device", "type Card", "inner.Device", "inner.Card"}, ""},
		"what nobody could see":     {[]string{"func Unseen() {}", "", "cache int", "plans string"}, ""},
		"an addition":               {[]string{"const Limit", "func More() {}\nconst Limit"}, ""},
		"a lost function":           {[]string{"func Default", "func fallback"}, "interp.Default: removed"},
		"a lost package":            {[]string{"-- magics/", "-- internal/magics/"}, "magics.Show: removed"},
		"a new parameter":           {[]string{"Show(", "Show(int, "}, "magics.Show: changed"},
		"a new value":               {[]string{"Limit = 1", "Limit = 2"}, "interp.Limit: value changed"},
		"a field lost in a move":    {[]string{engine, elsewhere, "Peak", "peak"}, "Peak: removed"},
		"a method lost in a move":   {[]string{engine, elsewhere, "Fits", "fits"}, "Fits: removed"},
		"a new type of inner field": {[]string{"Name string", "Name int"}, "Name: changed from string to int"},
		"one type split in two":     {[]string{"func Show(inner.Device)", "type card inner.Device\nfunc Show(card)"}, "magics.Show: changed"},
	} {
		got := breaks(t, before, exampleAPI(t, c.replacements...))
		found := slices.ContainsFunc(got, func(message string) bool { return strings.Contains(message, c.want) })
		if found != (c.want != "") {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
