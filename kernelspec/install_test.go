package kernelspec

import (
	"bytes"
	"errors"
	"image/png"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestInstallWritesAWholeKernel(t *testing.T) {
	t.Chdir(t.TempDir())
	folder, err := Install(Prefix("my env"))
	must(t, err)

	want, err := filepath.Abs("my env/share/jupyter/kernels/gokernel")
	must(t, err)
	if folder != want {
		t.Errorf("folder = %q, want %q", folder, want)
	}
	installed := []string{"gokernel", "kernel.json", "logo-32x32.png", "logo-64x64.png", "logo-svg.svg"}
	if _, err := files.ReadFile("files/" + manualFile); err == nil { // once scripts/build.sh has run
		installed = append(installed, manualFile)
	}
	wantFiles(t, folder, installed...)

	binary := filepath.Join(folder, "gokernel")
	s, err := readOwnSpec(folder)
	must(t, err)
	if !slices.Equal(s.Argv, []string{binary, "kernel", "-f", "{connection_file}"}) || s.Language != "go" {
		t.Errorf("spec = %+v", s)
	}
	running, err := os.Executable()
	must(t, err)
	if !bytes.Equal(read(t, binary), read(t, running)) {
		t.Error("the installed binary is not the running one")
	}
	if info, err := os.Lstat(binary); err != nil || info.Mode() != 0o755 {
		t.Errorf("the binary is %v, %v; want an executable file", info, err)
	}
	for file, size := range map[string]int{"logo-32x32.png": 32, "logo-64x64.png": 64} {
		logo, err := png.DecodeConfig(bytes.NewReader(read(t, filepath.Join(folder, file))))
		if err != nil || logo.Width != size || logo.Height != size {
			t.Errorf("%s is %d by %d, %v", file, logo.Width, logo.Height, err)
		}
	}
}

func TestUpgradeSparesRunningKernelsAndTheUsersEnv(t *testing.T) {
	folder := t.TempDir()
	binary := filepath.Join(folder, name)
	must(t, install(folder, fileWith(t, "old")))
	edited, err := newSpec(binary, map[string]string{"GOKERNEL_DEVICE": "cpu"})
	must(t, err)
	must(t, os.WriteFile(filepath.Join(folder, specFile), edited, 0o644))
	running, err := os.Open(binary)
	must(t, err)
	defer running.Close()

	must(t, install(folder, fileWith(t, "new")))

	if got := string(read(t, binary)); got != "new" {
		t.Errorf("the installed binary holds %q", got)
	}
	if got, err := io.ReadAll(running); string(got) != "old" {
		t.Errorf("the running binary holds %q, %v", got, err)
	}
	if s, err := readOwnSpec(folder); s.Env["GOKERNEL_DEVICE"] != "cpu" {
		t.Errorf("env = %v, %v", s.Env, err)
	}
}

// Over NFS, a file that has lost its last name is gone, even for a host that is running it.
func TestTheLastBinariesKeepAName(t *testing.T) {
	location := Location(t.TempDir())
	folder, err := location.folder()
	must(t, err)
	var installed []os.FileInfo
	for _, content := range []string{"1", "2", "3", "4", "5", "5"} {
		must(t, install(folder, fileWith(t, content)))
		info, err := os.Stat(filepath.Join(folder, name))
		must(t, err)
		installed = append(installed, info)
	}
	kept := replacedBinaries(folder)
	if len(kept) != 3 || !os.SameFile(installed[4], installed[5]) {
		t.Fatalf("%q are kept", kept)
	}
	for i, file := range kept {
		if info, err := os.Stat(filepath.Join(folder, file)); err != nil || !os.SameFile(info, installed[i+1]) {
			t.Errorf("%s is not the file of install %d: %v", file, i+2, err)
		}
	}
	_, err = Uninstall(location)
	must(t, err)
	wantFiles(t, filepath.Dir(folder))
}

func TestAUsersInstallRecordsItsEnvironments(t *testing.T) {
	t.Setenv("JUPYTER_DATA_DIR", t.TempDir())
	location, err := User()
	must(t, err)
	lab, gone, base := t.TempDir(), filepath.Join(t.TempDir(), "gone"), t.TempDir()
	var folder string
	for _, active := range []string{base, lab, gone, base} {
		t.Setenv("VIRTUAL_ENV", active)
		folder, err = Install(location)
		must(t, err)
	}
	if s, err := readOwnSpec(folder); s.Env["GOKERNEL_PREFIX"] != base+":"+lab {
		t.Errorf("env = %v, %v", s.Env, err)
	}
}

func TestUninstall(t *testing.T) {
	location := Location(t.TempDir())
	folder, err := location.folder()
	must(t, err)
	must(t, install(folder, fileWith(t, "binary")))
	must(t, os.Mkdir(filepath.Join(folder, "..", "python3"), 0o755))

	_, err = Uninstall(location)
	must(t, err)
	wantFiles(t, filepath.Dir(folder), "python3")
	if _, err := Uninstall(location); !errors.Is(err, ErrNotInstalled) {
		t.Errorf("second Uninstall: %v", err)
	}

	must(t, install(folder, fileWith(t, "binary")))
	must(t, os.WriteFile(filepath.Join(folder, "notes.txt"), nil, 0o644))
	_, err = Uninstall(location)
	must(t, err)
	wantFiles(t, folder, "notes.txt")
}

func TestAnotherKernelOfTheSameNameIsLeftAlone(t *testing.T) {
	for _, theirs := range []string{`{"argv": ["other"], "language": "go"}`, `not JSON`} {
		location := Location(t.TempDir())
		folder, err := location.folder()
		must(t, err)
		must(t, os.MkdirAll(folder, 0o755))
		must(t, os.WriteFile(filepath.Join(folder, specFile), []byte(theirs), 0o644))

		if _, err := Install(location); err == nil {
			t.Errorf("Install over %s succeeded", theirs)
		}
		if _, err := Uninstall(location); err == nil {
			t.Errorf("Uninstall of %s succeeded", theirs)
		}
		wantFiles(t, folder, specFile)
		if got := string(read(t, filepath.Join(folder, specFile))); got != theirs {
			t.Errorf("%s became %s", theirs, got)
		}
	}
}

func wantFiles(t *testing.T, dir string, want ...string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	must(t, err)
	var got []string
	for _, entry := range entries {
		got = append(got, entry.Name())
	}
	if !slices.Equal(got, want) {
		t.Errorf("%s holds %q, want %q", dir, got, want)
	}
}

func fileWith(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(path, []byte(content), 0o644))
	return path
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return data
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
