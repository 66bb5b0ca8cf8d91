package libpath

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// machine makes files in a new folder, and clears the variables that name environments. A file that
// is "-> target" is a link.
func machine(t *testing.T, files map[string]string) (root string) {
	t.Helper()
	root = t.TempDir()
	for name, content := range files {
		path := filepath.Join(root, name)
		err := os.MkdirAll(filepath.Dir(path), 0o755)
		if target, isLink := strings.CutPrefix(content, "-> "); isLink && err == nil {
			err = os.Symlink(filepath.Join(root, target), path)
		} else if err == nil {
			err = os.WriteFile(path, []byte(content), 0o755)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	for _, name := range []string{"VIRTUAL_ENV", "CONDA_PREFIX", PrefixVariable, "PYENV_VERSION", "PATH"} {
		t.Setenv(name, "")
	}
	t.Setenv("HOME", root)
	t.Chdir(root)
	return root
}

// within keeps Loader and the paths under root, without that.
func within(root string, paths []string) (kept []string) {
	for _, path := range paths {
		if rest, ok := strings.CutPrefix(path, root+"/"); ok || path == Loader {
			kept = append(kept, rest)
		}
	}
	return kept
}

func TestChosenEnvironmentsComeBeforeTheSystem(t *testing.T) {
	root := machine(t, map[string]string{
		"venv [old]/lib/python3.12/site-packages/h5py.libs/x": "",
		"conda/lib/x": "", "recorded/lib64/x": "", "toolkit/x": "",
		"pipx/bin/jupyter": "", ".local/bin/jupyter": "-> pipx/bin/jupyter",
		".local/lib/python3/dist-packages/h5py.libs/x": "",
	})
	for name, folder := range map[string]string{
		"VIRTUAL_ENV": "venv [old]", "CONDA_PREFIX": "conda", PrefixVariable: "recorded", "PATH": ".local/bin",
	} {
		t.Setenv(name, filepath.Join(root, folder))
	}
	want := []string{
		"venv [old]", "venv [old]/lib", "venv [old]/lib/python3.12/site-packages/h5py.libs",
		"conda", "conda/lib", "recorded", "recorded/lib64",
		Loader, "pipx", "toolkit", ".local", ".local/lib", ".local/lib/python3/dist-packages/h5py.libs",
	}
	if got := within(root, Search("h5py.libs", "", "toolkit", "missing", "conda")); !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestAShimLeadsToThePythonThatPyenvWouldRun(t *testing.T) {
	root := machine(t, map[string]string{
		"pyenv/shims/python3": "", "pyenv/version": "3.11.7\n", "project/.python-version": "3.12\n", "project/deep/x": "",
		"pyenv/versions/3.11.7/x": "", "pyenv/versions/3.12.9/x": "", "pyenv/versions/3.12.10/x": "", "pyenv/versions/lab/x": "",
	})
	t.Setenv("PATH", filepath.Join(root, "pyenv/shims"))
	for _, c := range []struct{ folder, variable, want string }{
		{".", "", "3.11.7"}, {"project/deep", "", "3.12.10"}, {"project", "system:lab", "lab"},
	} {
		t.Chdir(filepath.Join(root, c.folder))
		t.Setenv("PYENV_VERSION", c.variable)
		if got := within(root, Environments()); !slices.Equal(got, []string{"pyenv/versions/" + c.want}) {
			t.Errorf("%+v gave %q", c, got)
		}
	}
}

func TestAProgramsOwnPrefix(t *testing.T) {
	for program, want := range map[string]string{
		"/env/share/jupyter/kernels/gokernel/gokernel": "/env", "/env/bin/gokernel": "/env", "/downloads/gokernel": "",
	} {
		if got := PrefixOf(program); got != want {
			t.Errorf("%s gave %q", program, got)
		}
	}
}

func TestLocate(t *testing.T) {
	root := machine(t, map[string]string{"second/libx.so.1": ""})
	t.Setenv("LD_LIBRARY_PATH", root+"/first:"+root+"/second")
	if got := Locate("libx.so.1"); got != root+"/second/libx.so.1" {
		t.Errorf("on LD_LIBRARY_PATH: %q", got)
	}
	if got := Locate("libc.so.6"); !filepath.IsAbs(got) || !exists(got) {
		t.Errorf("in the cache: %q", got)
	}
	if got := Locate("libx.so"); got != "" {
		t.Errorf("nowhere: %q", got)
	}
}
