package atomicfile

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"testing"
)

func writeNew(w io.Writer) error {
	_, err := io.WriteString(w, "new")
	return err
}

func oldFile(t *testing.T, mode fs.FileMode) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := Put(path, []byte("old"), mode); err != nil {
		t.Fatal(err)
	}
	return path
}

func wantAlone(t *testing.T, path, content string) {
	t.Helper()
	got, err := os.ReadFile(path)
	folder, _ := os.ReadDir(filepath.Dir(path))
	if err != nil || string(got) != content || len(folder) != 1 {
		t.Errorf("got %q (error %v) in a folder of %v, want %q alone", got, err, folder, content)
	}
}

func TestAnUnfinishedWriteLeavesNoTrace(t *testing.T) {
	for name, end := range map[string]func(){"error": func() {}, "panic": func() { panic(0) }, "Goexit": runtime.Goexit} {
		t.Run(name, func(t *testing.T) {
			path := oldFile(t, 0o644)
			var group sync.WaitGroup
			group.Go(func() {
				defer func() { _ = recover() }()
				err := Write(path, func(w io.Writer) error {
					defer end()
					return errors.Join(writeNew(w), io.ErrShortWrite)
				})
				if !errors.Is(err, io.ErrShortWrite) {
					t.Errorf("got error %v", err)
				}
			})
			group.Wait()
			wantAlone(t, path, "old")
		})
	}
}

func TestAReadOnlyFileIsRefused(t *testing.T) {
	path := oldFile(t, 0o444)
	if err := Write(path, writeNew); err == nil || err.Error() != "it is read-only" {
		t.Errorf("got error %v", err)
	}
	wantAlone(t, path, "old")
}

func TestLinksAreFollowedAndPermissionsKept(t *testing.T) {
	existing, absent := oldFile(t, 0o600), filepath.Join(t.TempDir(), "absent")
	for _, target := range []string{existing, absent} {
		folder := t.TempDir()
		link := filepath.Join(folder, "link")
		if err := errors.Join(os.Symlink(target, folder+"/next"), os.Symlink("next", link), Write(link, writeNew)); err != nil {
			t.Fatal(err)
		}
		wantAlone(t, target, "new")
	}
	if info, err := os.Stat(existing); err != nil || info.Mode() != 0o600 {
		t.Errorf("got %v, with error %v", info, err)
	}
}
