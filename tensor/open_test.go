package tensor_test

import (
	"archive/zip"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"gokernel/internal/files/filetest"
	"gokernel/tensor"
)

func opened(t *testing.T, path string) *tensor.File {
	t.Helper()
	f, err := tensor.Open(path)
	filetest.Must(t, err)
	t.Cleanup(func() { filetest.Must(t, f.Close()) })
	return f
}

func savedAs(t *testing.T, name string, x T) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	filetest.Must(t, tensor.Save(path, x))
	return path
}

// deflated is a .npy file as numpy.savez_compressed would store it.
func deflated(t *testing.T, path string) string {
	t.Helper()
	file, err := os.Create(filepath.Join(t.TempDir(), "deflated.npz"))
	filetest.Must(t, err)
	archive := zip.NewWriter(file)
	filetest.Must(t, errors.Join(archive.AddFS(os.DirFS(filepath.Dir(path))), archive.Close(), file.Close()))
	return file.Name()
}

func drawIndices(r *rand.Rand, shape []int) []tensor.Index {
	var indices []tensor.Index
	for _, n := range shape {
		end, step := func() int { return r.IntN(2*n+5) - n - 2 }, []int{1, 1, 2, 3, -1, -2, math.MaxInt, -math.MaxInt}[r.IntN(8)]
		indices = append(indices, []tensor.Index{
			tensor.All, tensor.All.Step(step), tensor.At(r.IntN(2*n) - n), tensor.From(end()).Step(step), tensor.Span(end(), end()).Step(step),
		}[r.IntN(5)])
	}
	if at := r.IntN(len(shape) + 1); r.IntN(2) == 0 {
		return slices.Replace(indices, at, at+r.IntN(len(shape)-at+1), tensor.Ellipsis)
	}
	return indices[:r.IntN(len(shape)+1)]
}

func TestReadAgreesWithSlice(t *testing.T) {
	r, stack, image := rand.New(rand.NewPCG(1, 2)), counting(tensor.Uint16, 4, 1, 5, 6, 3), counting(tensor.Uint16, 6, 7)
	for _, path := range []string{
		savedAs(t, "a.npy", stack), savedAs(t, "a.npz", stack), deflated(t, savedAs(t, "a.npy", stack)), savedAs(t, "a.tif", stack),
		savedAs(t, "a.png", image), savedAs(t, "a.csv", image),
	} {
		f, whole := opened(t, path), tensor.MustLoad(path)
		var readers sync.WaitGroup
		for range 40 {
			indices := drawIndices(r, whole.Shape())
			readers.Go(func() {
				want := whole.Slice(indices...)
				got, err := f.Read("", indices...)
				if err != nil || got.DType() != f.DType("") || !slices.Equal(got.Shape(), want.Shape()) || !slices.Equal(got.Float64s(), want.Float64s()) {
					t.Errorf("%s%v: got %v, %v, want %v", path, indices, got, err, want)
				}
			})
		}
		readers.Wait()
	}
}

func TestAFileSaysWhatItHoldsAndWhatIsWrong(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	filetest.Must(t, tensor.Savez("~/a.npz", map[string]T{"exchange/data": tensor.Ones(2, 3), "n": tensor.Int64.Full(7)}))
	f := opened(t, "~/a.npz")
	if got, want := fmt.Sprint(f, f.Names(), f.Shape("/exchange/data"), f.DType("n"), f.Axes("n")),
		"~/a.npz:\n  \"exchange/data\" Float32[2 3]\n  \"n\" Int64[] [exchange/data n] [2 3] Int64"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	_, err := f.Read("exchange/data", tensor.At(2))
	filetest.WantError(t, err, "tensor.Read: index 2 is outside axis 0 of Float32[2 3]")
	_, err = f.Read("n", tensor.All)
	filetest.WantError(t, err, "1 indices are too many")
	filetest.WantError(t, panicOf(func() { f.Shape("typo") }), `~/a.npz: there is no array "typo"; it holds "exchange/data"`)
	filetest.WantError(t, panicOf(func() { tensor.MustLoad("~/b.npz") }), "~/b.npz: no such file")

	n, err := f.Read("n")
	filetest.Must(t, errors.Join(err, f.Close()))
	if _, err := f.Read("n"); !errors.Is(err, fs.ErrClosed) || n.Item() != 7 || f.String() != "~/a.npz: closed" {
		t.Errorf("after Close: %v, %v, %v", err, n, f)
	}
	filetest.WantError(t, panicOf(func() { f.Names() }), "closed")
	_, err = (*tensor.File)(nil).Read("")
	filetest.WantError(t, err, "check the error of the Open")
}

func timesOpen(path string) (n int) {
	links, _ := filepath.Glob("/proc/self/fd/*") // the pattern is valid
	for _, link := range links {
		if target, _ := os.Readlink(link); target == path {
			n++
		}
	}
	return n
}

func TestAnEstimateClosesOnlyItsOwnFiles(t *testing.T) {
	path := savedAs(t, "a.npy", tensor.Ones(4, 1024))
	older := opened(t, path)
	tensor.Estimate(func() T {
		own := opened(t, path)
		frame, err := older.Read("", tensor.At(1))
		filetest.Must(t, errors.Join(err, own.Close(), older.Close()))
		_, err = older.Read("")
		filetest.WantError(t, err, "closed")
		return frame
	})
	if x, err := older.Read(""); err != nil || x.Sum().Item() != 4096 || timesOpen(path) != 1 {
		t.Errorf("got %v, with the file open %d times", err, timesOpen(path))
	}
}

func TestAForgottenFileIsClosed(t *testing.T) {
	path := savedAs(t, "a.npy", tensor.Ones(1))
	_, err := tensor.Open(path)
	filetest.Must(t, err)
	for start := time.Now(); timesOpen(path) > 0; time.Sleep(time.Millisecond) {
		if runtime.GC(); time.Since(start) > time.Minute {
			t.Fatal("it is still open")
		}
	}
}

func TestMicroscopesFiles(t *testing.T) {
	for file, want := range map[string]string{
		"lut16.tif":     `Uint16 [2 3] 4213; "" YX [2 3] 4213`,
		"part0.ome.tif": `Uint16 [6 5 6] 16110; "" ZYX [6 5 6] 16110`,
		"part1.ome.tif": `Uint16 [6 5 6] 16110; "" ZYX [6 5 6] 16110`,
		"hyper.tif":     `Uint16 [24 5 6] 258840; "" TZCYX [2 4 3 5 6] 258840`,
		"pos.ome.tif":   `Uint16 [24 5 6] 258840; "Image0" ZCYX [4 3 5 6] 64620; "Image1" ZCYX [4 3 5 6] 194220`,
		"three.tif":     `Float32 [5 6 3] 4005; "" SYX [3 5 6] 4005`,
	} {
		path := filepath.Join("testdata", file)
		loaded, f := tensor.MustLoad(path), opened(t, path)
		got := fmt.Sprint(loaded.DType(), loaded.Shape(), loaded.Sum().Item())
		for _, name := range f.Names() {
			x, err := f.Read(name)
			filetest.Must(t, err)
			got += fmt.Sprintf("; %q %s %v %v", name, f.Axes(name), x.Shape(), x.Sum().Item())
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", file, got, want)
		}
	}
	assertValues(t, tensor.MustLoad("testdata/lut16.tif"), tensor.Uint16, 100, 101, 4000, 3, 4, 5)

	half, err := os.ReadFile("testdata/part0.ome.tif")
	alone := filepath.Join(t.TempDir(), "part0.ome.tif")
	filetest.Must(t, errors.Join(err, os.WriteFile(alone, half, 0o600)))
	_, err = tensor.Load(alone)
	filetest.WantError(t, err, alone, "part1.ome.tif", "no such file")
	_, err = opened(t, alone).Read("")
	filetest.WantError(t, err, alone, "part1.ome.tif", "no such file")
	_, err = opened(t, alone).Read("", tensor.Span(0, 3))
	filetest.Must(t, err)
}

func TestPublishedContainers(t *testing.T) {
	folder := filepath.Join(cmp.Or(os.Getenv("GOKERNEL_DATA"), "../../shared/data"), "containers")
	listing, err := os.ReadFile(filepath.Join(folder, "expected.json"))
	if errors.Is(err, fs.ErrNotExist) {
		t.Skipf("there is no ../shared: the test data is not at %s", folder)
	}
	var expected map[string]map[string]struct {
		Shape       []int
		DType, Axes string
		Checksum    float64
	}
	filetest.Must(t, errors.Join(err, json.Unmarshal(listing, &expected)))
	widened := map[string]string{"int8": "int16", "uint32": "int64", "uint64": "int64", "float16": "float32"}

	for file, arrays := range expected {
		t.Run(file, func(t *testing.T) {
			f := opened(t, filepath.Join(folder, file))
			for name, want := range arrays {
				x, err := f.Read(name)
				filetest.Must(t, err)
				var sum, magnitude float64
				for i, v := range x.Complex128s() {
					term := (real(v) + 2*imag(v)) * float64(i%7+1)
					sum, magnitude = sum+term, magnitude+math.Abs(term)
				}
				sameType := strings.EqualFold(x.DType().String(), cmp.Or(widened[want.DType], want.DType))
				if !sameType || !slices.Equal(x.Shape(), want.Shape) || f.Axes(name) != want.Axes || !(math.Abs(sum-want.Checksum) <= 1e-12*magnitude) {
					t.Errorf("%q is %v%v %s with checksum %v, want %+v", name, x.DType(), x.Shape(), f.Axes(name), sum, want)
				}
				if !slices.Contains(f.Names(), name) {
					t.Errorf("%q is not among %q", name, f.Names())
				}
			}
		})
	}
}
