package gpu

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gokernel/internal/device/cuda"
	"gokernel/internal/device/fused"
	"gokernel/internal/device/op"
	"gokernel/internal/dtype"
)

var h100 = cuda.Target{Major: 13, Capability: 90}

// compilingCache needs NVRTC but no GPU.
func compilingCache(t *testing.T) *imageCache {
	t.Helper()
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	var missing *cuda.MissingLibraryError
	if _, err := cuda.LoadCompiler(h100); errors.As(err, &missing) && os.Getenv("GOKERNEL_DEVICE") != "cuda" {
		t.Skip("NVRTC is not installed")
	}
	return newImageCache(h100)
}

// everything is a kernel that loads d, converts it to every type, and applies every operation that is defined on it.
func everything(d dtype.DType, reduces bool) *fused.Kernel {
	k := &fused.Kernel{Inputs: 1, Rows: 1, Columns: 4, Extent: 1 << (4 * int(d))}
	emit := func(kind fused.Kind, result dtype.DType, o *op.Op, args ...fused.Register) fused.Register {
		in := fused.Instruction{Kind: kind, Type: result, Op: o, Args: [3]fused.Register{fused.None, fused.None, fused.None}}
		copy(in.Args[:], args)
		in.Index = kind == fused.Position
		k.Code = append(k.Code, in)
		if result == d {
			k.Outputs = append(k.Outputs, fused.Output{Value: fused.Register(len(k.Code) - 1), Type: result})
		}
		return fused.Register(len(k.Code) - 1)
	}
	position := emit(fused.Position, dtype.Int64, nil)
	x, scalar := emit(fused.Load, d, nil, position), emit(fused.Param, d, nil)
	for to := dtype.Bool; to.Valid(); to++ {
		emit(fused.Convert, to, nil, x)
	}
	emit(fused.Apply, op.Register(d), op.Masked, x, position, position)
	emit(fused.Gather, d, nil, emit(fused.Convert, dtype.Int64, nil, x))
	for _, o := range op.All() {
		if operand, result, ok := o.Types(op.Register(d)); ok && operand == op.Register(d) && o != op.Masked {
			emit(fused.Apply, result, o, x, scalar, scalar)
		}
	}
	if reduces {
		k.Outputs = append(k.Outputs, fused.Output{Value: x, Type: d, Reduce: op.Add, Initial: scalar})
	}
	return k
}

func TestEveryOperationCompilesForEveryType(t *testing.T) {
	cache := compilingCache(t)
	for d := dtype.Bool; d.Valid(); d++ {
		if _, err := cache.get(source(everything(d, d%2 == 1))); err != nil {
			t.Errorf("%v: %v", d, err)
		}
		for _, text := range []string{scatterText, scanText} {
			if _, err := cache.get(summing(op.Register(d), text)); err != nil {
				t.Errorf("summing %v: %v", d, err)
			}
		}
	}
	for d := dtype.Float32; d.Valid(); d++ {
		if _, err := cache.get(factoriseSource(d)); err != nil {
			t.Errorf("factorising %v: %v", d, err)
		}
	}
	for word := range wordTypes {
		if _, err := cache.get(pasteSource(word)); err != nil {
			t.Errorf("pasting words of %d bytes: %v", word, err)
		}
	}
}

func TestTheOldestNVRTCCompilesForAnOldCard(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	t.Setenv("GOKERNEL_CUDA_PATH", "../../../.tools/cuda12")
	gtx1060 := cuda.Target{Major: 13, Capability: 61}
	if _, err := cuda.LoadCompiler(gtx1060); err != nil {
		t.Skip("NVRTC 12 is not installed")
	}
	for _, text := range []string{
		source(everything(dtype.Float32, true)), source(everything(dtype.Complex128, false)),
		summing(dtype.Float64, scatterText), summing(dtype.Float64, scanText), factoriseSource(dtype.Complex64),
	} {
		if _, err := newImageCache(gtx1060).get(text); err != nil {
			t.Error(err)
		}
	}
}

// rolled is a kernel that reads a matrix shifted along both axes, and sums its rows or its columns.
func rolled(columns, shift int, interleaved bool) *fused.Kernel {
	k := &fused.Kernel{Inputs: 1, Rows: 512, Columns: columns, Interleaved: interleaved}
	emit := func(in fused.Instruction, args ...fused.Register) fused.Register {
		in.Args = [3]fused.Register{fused.None, fused.None, fused.None}
		copy(in.Args[:], args)
		k.Code = append(k.Code, in)
		return fused.Register(len(k.Code) - 1)
	}
	param := func(n int, index bool) fused.Register {
		k.Params = append(k.Params, fused.Int(int64(n)))
		return emit(fused.Instruction{Kind: fused.Param, Type: dtype.Int64, Index: index, Slot: len(k.Params) - 1})
	}
	index := func(o *op.Op, args ...fused.Register) fused.Register {
		return emit(fused.Instruction{Kind: fused.Apply, Type: dtype.Int64, Index: true, Op: o}, args...)
	}
	position, width := emit(fused.Instruction{Kind: fused.Position, Type: dtype.Int64, Index: true}), param(columns, true)
	roll := func(r, length fused.Register) fused.Register {
		return index(op.Wrap, index(op.MulAdd, r, param(1, true), param(shift, true)), length)
	}
	row, column := roll(index(op.Quotient, position, width), param(k.Rows, true)), roll(index(op.Remainder, position, width), width)
	x := emit(fused.Instruction{Kind: fused.Load, Type: dtype.Int32}, index(op.MulAdd, row, width, column))
	k.Outputs = []fused.Output{{Value: x, Type: dtype.Int64, Reduce: op.Add, Initial: param(0, false)}}
	return k
}

func TestOnlyAlignedReadsAreVectors(t *testing.T) {
	cache := compilingCache(t)
	for _, c := range []struct {
		columns, shift, lanes int
		vector                bool
	}{{64, 4, 4, true}, {64, 1, 4, false}, {66, 2, 2, true}, {66, 1, 2, false}} {
		kernel := rolled(c.columns, c.shift, c.vector)
		text := source(kernel)
		if laneCount(kernel) != c.lanes || strings.Contains(text, "; load_vector(") != c.vector {
			t.Errorf("%+v gave\n%s", c, text)
		}
		if _, err := cache.get(text); err != nil {
			t.Error(err)
		}
	}
	if source(rolled(64, 1, false)) != source(rolled(4096, 7, false)) {
		t.Error("sizes and offsets show in the source")
	}
}

func TestTheDiskCacheSparesTheCompilerAndSurvivesDamage(t *testing.T) {
	cache, text := compilingCache(t), source(everything(dtype.Float32, false))
	first, err := cache.get(text)
	if err != nil {
		t.Fatal(err)
	}
	later := newImageCache(h100)
	if image, err := later.get(text); err != nil || later.compiler != nil || !bytes.Equal(image, first) {
		t.Errorf("a later process did not reuse the image: %v", err)
	}
	files, _ := filepath.Glob(filepath.Join(cache.folder, "*"))
	if err := os.Truncate(files[0], 100); err != nil {
		t.Fatal(err)
	}
	if image, err := later.get(text); err != nil || len(image) != len(first) {
		t.Errorf("a damaged file gave %d bytes and %v", len(image), err)
	}
}
