package files

import (
	"fmt"
	"os/user"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"gokernel/internal/dtype"
	"gokernel/internal/files/filetest"
	"gokernel/internal/files/format"
)

func noPoll() {}

func TestAnInterruptEndsAJobOrItsWaitAndLeavesTheHandleUsable(t *testing.T) {
	path, want := filepath.Join(t.TempDir(), "a.tif"), filetest.BytesOf([]int{2, 2}, 1, 2, 3, 4)
	filetest.Must(t, writeFile(path, want))
	h, err := OpenHandle(path, noPoll)
	filetest.Must(t, err)
	defer h.Close(noPoll)

	reading, interrupt := make(chan struct{}), make(chan struct{})
	var first, second sync.WaitGroup
	first.Go(func() {
		_, _ = filetest.DecodeStored(h.Find("", func() {
			close(reading)
			<-interrupt
			runtime.Goexit()
		}))
		t.Error("the read did not poll")
	})
	<-reading
	second.Go(func() {
		_, _ = h.Names(runtime.Goexit)
		t.Error("two jobs had the file at once")
	})
	second.Wait()
	close(interrupt)
	first.Wait()

	got, err := filetest.DecodeStored(h.Find("", noPoll))
	filetest.Must(t, err)
	filetest.WantArray(t, got, want)
}

// manyNames is a format with a great many arrays, which counts the headers that are read.
type manyNames struct{ described *int }

func (manyNames) Name() string { return "many" }

func (manyNames) Match([]byte) format.Match { return format.Certain }

func (m manyNames) List(format.Source) ([]format.Entry, error) {
	entries := make([]format.Entry, 100_000)
	for i := range entries {
		entries[i] = format.Entry{Name: fmt.Sprintf("group%d/frame%d", i/1000, i), Describe: func() (Stored, error) {
			*m.described++
			return Stored{DType: dtype.Uint8, Shape: []int{i}}, nil
		}}
	}
	return entries, nil
}

func TestAGreatManyNamesCostLittleEach(t *testing.T) {
	described, usual := 0, formats
	formats = []format.Format{manyNames{&described}}
	defer func() { formats = usual }()
	f, err := Open("doc.go", noPoll)
	filetest.Must(t, err)
	defer f.Close()

	_, err = f.Find("/group77")
	filetest.WantError(t, err, `it holds "group77/frame77000" (Uint8[77000]), `, "and 99800 more")
	_, err = f.Find("")
	filetest.WantError(t, err, "several arrays")
	if described > 500 {
		t.Errorf("two errors read %d headers", described)
	}
	for i, name := range f.Names() {
		if s, err := f.Find(strings.Repeat("/", i%2) + name); err != nil || s.Shape[0] != i {
			t.Fatalf("%s is %v, %v", name, s.Shape, err)
		}
	}
}

func TestExpandHome(t *testing.T) {
	t.Setenv("HOME", "/home/me")
	cases := map[string]string{"~": "/home/me", "~/a/~": "/home/me/a/~", "a/~": "a/~", "./~/a": "./~/a", "~$lock.csv": "~$lock.csv", "": ""}
	if me, err := user.Current(); err == nil {
		cases["~"+me.Username+"/a"] = me.HomeDir + "/a"
	}
	for path, want := range cases {
		if got := ExpandHome(path); got != want {
			t.Errorf("%q became %q, want %q", path, got, want)
		}
	}
}
