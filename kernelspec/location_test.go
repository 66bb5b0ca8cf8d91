package kernelspec

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

func TestUser(t *testing.T) {
	if runtime.GOOS == "darwin" {
		t.Skip("Jupyter does not follow the XDG layout on macOS")
	}
	t.Setenv("HOME", "/home/ada")
	for _, test := range []struct {
		jupyter, xdg string
		want         Location
	}{
		{"", "", "/home/ada/.local/share/jupyter"},
		{"", "/xdg", "/xdg/jupyter"},
		{"/data", "/xdg", "/data"},
	} {
		t.Setenv("JUPYTER_DATA_DIR", test.jupyter)
		t.Setenv("XDG_DATA_HOME", test.xdg)
		if got, err := User(); got != test.want || err != nil {
			t.Errorf("%+v: got %q, %v", test, got, err)
		}
	}
}

func TestSysPrefix(t *testing.T) {
	withPython := t.TempDir()
	must(t, os.WriteFile(filepath.Join(withPython, "python3"), []byte("#!/bin/sh\necho /my python\n"), 0o755))
	for _, test := range []struct {
		venv, conda, path string
		want              Location // empty for an error
	}{
		{"/venv", "/conda", withPython, "/venv/share/jupyter"},
		{"", "/conda", withPython, "/conda/share/jupyter"},
		{"", "", withPython, "/my python/share/jupyter"},
		{"", "", t.TempDir(), ""},
	} {
		t.Setenv("VIRTUAL_ENV", test.venv)
		t.Setenv("CONDA_PREFIX", test.conda)
		t.Setenv("PATH", test.path)
		if got, err := SysPrefix(); got != test.want || (err != nil) != (test.want == "") {
			t.Errorf("%+v: got %q, %v", test, got, err)
		}
	}
}
