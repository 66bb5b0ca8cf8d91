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
			k.Outputs = append(k.Outputs, fused.Output{Value: fused.Register(len(k.Code) - 1), Type: result, Length: 4})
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
		k.Outputs = append(k.Outputs, fused.Output{Value: x, Type: d, Write: fused.Reduced, Reduce: op.Add, Initial: scalar})
	}
	return k
}

func sourceOf(k *fused.Kernel) string { return source(k, newGrid(k, 132)) }

// copying is a kernel that loads register 1, and then has one more instruction, on the given register.
func copying(d dtype.DType, last fused.Instruction, operand fused.Register) *fused.Kernel {
	none := fused.None
	last.Args = [3]fused.Register{operand, none, none}
	return &fused.Kernel{Inputs: 1, Rows: 1, Columns: 1024, Code: []fused.Instruction{
		{Kind: fused.Position, Type: dtype.Int64, Index: true, Args: [3]fused.Register{none, none, none}},
		{Kind: fused.Load, Type: d, Args: [3]fused.Register{0, none, none}},
		last,
	}}
}

func scattering(d dtype.DType) *fused.Kernel {
	k := copying(d, fused.Instruction{Kind: fused.Convert, Type: dtype.Int64}, 0)
	k.Outputs = []fused.Output{{Value: 1, Type: d, Write: fused.Scattered, Offset: 2}}
	return k
}

func transforming(lines fused.Lines) *fused.Kernel {
	k := copying(dtype.Complex64, fused.Instruction{Kind: fused.Transform, Type: dtype.Complex64}, 1)
	k.Lines, k.Columns = lines, 100*lines.Length*lines.Stride
	k.Outputs = []fused.Output{{Value: 2, Type: dtype.Complex64, Write: fused.Halved}}
	return k
}

func TestEveryTransformFitsABlock(t *testing.T) {
	for length := range 1 << 14 {
		for _, stride := range []int{1, 5000} {
			if !fused.Transformable(length) {
				continue
			}
			g, product := newGrid(transforming(fused.Lines{Length: length, Stride: stride}), 132), 1
			for _, radix := range g.radices {
				product *= radix
			}
			lines := g.threads * g.lanes / length
			if shared := 4 * lines * (length + length/16 + 1); product != length || g.threads > 512 || shared > 48<<10 || g.blocks*lines < g.rows {
				t.Errorf("lines of %d, %d apart, get %+v, with %d bytes of shared memory", length, stride, g, shared)
			}
		}
	}
}

func TestMultiplyingDividesExactly(t *testing.T) {
	for _, size := range []uint64{1, 2, 3, 7, 320, 641, 2049, 1 << 20, 1<<29 + 1, 1<<30 - 1} {
		words := uint64(divisor(size))
		for _, index := range []uint64{0, size - 1, size, (1<<31-1)/size*size - 1, 1<<31 - 1} {
			if got := index * uint64(uint32(words)) >> (words >> 32); got != index/size {
				t.Errorf("%d / %d gave %d", index, size, got)
			}
		}
	}
}

func TestEveryOperationCompilesForEveryType(t *testing.T) {
	cache := compilingCache(t)
	for d := dtype.Bool; d.Valid(); d++ {
		if _, err := cache.get(sourceOf(everything(d, d%2 == 1))); err != nil {
			t.Errorf("%v: %v", d, err)
		}
		if d == op.Register(d) {
			for _, text := range []string{sourceOf(scattering(d)), scanSource(d, warpThreads)} {
				if _, err := cache.get(text); err != nil {
					t.Errorf("summing %v: %v", d, err)
				}
			}
		}
	}
	for d := dtype.Float32; d.Valid(); d++ {
		for _, text := range []string{factoriseSource(d), eighSource(d)} {
			if _, err := cache.get(text); err != nil {
				t.Errorf("factorising %v: %v", d, err)
			}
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
		sourceOf(everything(dtype.Float32, true)), sourceOf(everything(dtype.Complex128, false)),
		sourceOf(scattering(dtype.Float64)), scanSource(dtype.Float64, warpThreads), sourceOf(transforming(fused.Lines{Length: 56, Stride: 3})),
		factoriseSource(dtype.Complex64), eighSource(dtype.Complex128),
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
	k.Outputs = []fused.Output{{Value: x, Type: dtype.Int64, Write: fused.Reduced, Reduce: op.Add, Initial: param(0, false)}}
	return k
}

func TestAShiftedRowIsReadAsTwoVectors(t *testing.T) {
	cache := compilingCache(t)
	for _, c := range []struct{ columns, shift, lanes, vectors int }{{64, 0, 4, 1}, {64, 1, 4, 2}, {64, fused.Unaligned, 4, 0}, {66, 2, 2, 1}, {66, 1, 2, 2}} {
		kernel := rolled(c.columns, c.shift, c.vectors == 1)
		text := sourceOf(kernel)
		if laneCount(kernel, c.columns) != c.lanes || strings.Count(text, "= vector_at(") != c.vectors {
			t.Errorf("%+v gave\n%s", c, text)
		}
		if _, err := cache.get(text); err != nil {
			t.Error(err)
		}
	}
	if sourceOf(rolled(64, 1, false)) != sourceOf(rolled(4096, 1, false)) {
		t.Error("sizes show in the source")
	}
}

func TestTheDiskCacheSparesTheCompilerAndSurvivesDamage(t *testing.T) {
	cache, text := compilingCache(t), pasteSource(4)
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
