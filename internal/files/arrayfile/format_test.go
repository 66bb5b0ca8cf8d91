package arrayfile

import (
	"errors"
	"io/fs"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/petermattis/goid"

	"gokernel/internal/dtype"
)

func TestEveryTypeSurvivesARoundTrip(t *testing.T) {
	pictures := [][]int{{1, 1}, {5, 9}, {3, 17, 2}, {2, 5, 3}, {2, 3, 4}}
	stacks := append([][]int{{1, 4, 5}, {4, 5, 1}, {2, 3, 4, 5}, {2, 3, 5, 3}, {3, 700, 501}}, pictures...)
	arrays := append([][]int{{}, {0}, {5}, {3, 0, 2}}, pictures...)
	random := rand.NewChaCha8([32]byte{})
	for name, shapes := range map[string][][]int{"a.NPY": arrays, "a.npz": arrays, "a.tif": stacks, "a.png": pictures} {
		path := filepath.Join(t.TempDir(), name)
		for d := dtype.Bool; d.Valid(); d++ {
			for _, shape := range shapes {
				if name == "a.png" && d != dtype.Uint8 && d != dtype.Uint16 && (d != dtype.Bool || len(shape) > 2) || d > dtype.Uint8 && slices.Contains(shape, 700) {
					continue
				}
				want := loaded{d, shape, make([]byte, Array{DType: d, Shape: shape}.size())}
				_, _ = random.Read(want.Data) // it never fails
				for i := 0; d == dtype.Bool && i < len(want.Data); i++ {
					want.Data[i] &= 1
				}
				must(t, writeFile(path, want))
				got, err := readFile(path, "")
				must(t, err)
				wantArray(t, got, want)
			}
		}
	}
}

func TestFormatIsKnownByContent(t *testing.T) {
	path := filepath.Join(t.TempDir(), "really-a-tiff.npy")
	must(t, os.WriteFile(path, tiff(onePixel), 0o600))
	got, err := readFile(path, "")
	must(t, err)
	wantArray(t, got, bytesOf([]int{1, 1}, 1))

	_, err = readFile(path, "psf")
	wantError(t, err, path, `no array "psf"`)
}

func TestReadErrorsNameThePathAndCause(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "a.npy")
	if _, err := readFile(path, ""); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v for a missing file", err)
	}
	_, err := readFile(dir, "")
	wantError(t, err, dir, "not a regular file")

	for content, want := range map[string]string{
		"":                 "the file is empty",
		"1,2,3\n":          "unknown",
		"\xff\xd8\xff\xe0": "JPEG image ends too soon",
		npyMagic:           "truncated",
	} {
		must(t, os.WriteFile(path, []byte(content), 0o600))
		_, err := readFile(path, "")
		wantError(t, err, path, want)
	}
}

func TestFailedWritesLeaveNoTrace(t *testing.T) {
	dir := t.TempDir()
	path, a := filepath.Join(dir, "a.npy"), bytesOf([]int{2}, 1, 2)
	must(t, writeFile(path, a))

	wantError(t, writeFile(filepath.Join(dir, "a.txt"), a), `".txt" names no format`)
	wantError(t, writeFile(filepath.Join(dir, "absent", "a.npy"), a), "absent/a.npy: no such file")
	wantError(t, writeFile(path, bytesOf([]int{3}, 1, 2)), "unexpected EOF")

	got, err := readFile(path, "")
	must(t, err)
	wantArray(t, got, a)
	if entries, err := os.ReadDir(dir); err != nil || len(entries) != 1 {
		t.Errorf("the folder holds %v (error %v), want only a.npy", entries, err)
	}
}

func TestAnInterruptedCallerOutlivesItsWorkers(t *testing.T) {
	const workers = 4
	var begun, ended atomic.Int32
	var caller sync.WaitGroup
	caller.Go(func() {
		id, interrupted := goid.Get(), make(chan struct{})
		_ = inParallel(math.MaxInt, workers, func() func(int) error {
			return func(int) error {
				begun.Add(1)
				defer ended.Add(1)
				if goid.Get() == id {
					for begun.Load() < workers {
						runtime.Gosched()
					}
					close(interrupted)
					runtime.Goexit()
				}
				<-interrupted
				time.Sleep(20 * time.Millisecond)
				return nil
			}
		})
	})
	caller.Wait()
	if running := begun.Load() - ended.Load(); running != 0 {
		t.Errorf("%d workers still write to memory that the caller has freed", running)
	}
}
