package cpu

import (
	"context"
	"iter"
	"runtime"
	"unsafe"

	"gokernel/internal/device"
	"gokernel/internal/device/fused"
	"gokernel/internal/device/op"
	"gokernel/internal/device/parallel"
	"gokernel/internal/dtype"
)

// A large scatter is cut into parts that each have sums of their own. Their number does not depend on the cores, so the result is repeatable.
const (
	mostParts   = 4
	termsPerSum = 16 // the fewest in a part, on average, that repay clearing and adding its sums
)

// scatterParts also gives the bytes of one part's sums.
func scatterParts(k *fused.Kernel) (parts, bytes int) {
	sums := 0
	for _, out := range k.Outputs {
		if out.Write == fused.Scattered {
			sums, bytes = sums+out.Length, bytes+sumBytes(out)
		}
	}
	return min(max(k.Rows*k.Columns/termsPerSum/max(sums, chunkLength), 1), mostParts), bytes
}

func sumBytes(out fused.Output) int { return roundUp(out.Length*out.Type.Size(), cacheLine) }

// KernelWork is the size of the work area that Kernel asks for. The first part adds into the result itself.
func KernelWork(spec device.Kernel) int64 {
	parts, bytes := scatterParts(spec.Kernel)
	return int64((parts - 1) * bytes)
}

// eachScatter visits the outputs that scatter, with a part's sums.
func (l *launch) eachScatter(part int, visit func(output int, out *fused.Output, sums unsafe.Pointer)) {
	_, bytes := scatterParts(l.Kernel)
	offset := (part - 1) * bytes
	for i := range l.Outputs {
		switch out := &l.Outputs[i]; {
		case out.Write != fused.Scattered:
		case part == 0:
			visit(i, out, l.outputAt(i, 0))
		default:
			visit(i, out, unsafe.Add(pointer(l.args.Work), offset))
			offset += sumBytes(*out)
		}
	}
}

// scatter is run for a kernel that scatters.
func (p *program) scatter(ctx context.Context, args *device.Launch) error {
	l := launch{program: p, args: args}
	parts, _ := scatterParts(p.Kernel)
	parallel.Share(ctx, runtime.GOMAXPROCS(0), parts, func(_ int, tasks iter.Seq[int]) {
		t := newThread(l)
		defer t.release()
		for part := range tasks {
			start, end := part*p.columns/parts, (part+1)*p.columns/parts
			t.scatterPart(ctx, part, span{start, end - start})
		}
	})
	for part := 1; part < parts && ctx.Err() == nil; part++ {
		l.eachScatter(part, func(i int, out *fused.Output, sums unsafe.Pointer) {
			op.Add.CPU[out.Type](out.Length, l.outputAt(i, 0), l.outputAt(i, 0), sums, nil)
		})
	}
	return ctx.Err()
}

func (t *thread) scatterPart(ctx context.Context, part int, positions span) {
	t.eachScatter(part, func(_ int, out *fused.Output, sums unsafe.Pointer) { clear(bytesAt(sums, out.Length*out.Type.Size())) })
	for block := range positions.parts(blockLength) {
		if ctx.Err() != nil {
			return
		}
		t.runBlock(block.start, 1, block.length)
		t.eachScatter(part, func(_ int, out *fused.Output, sums unsafe.Pointer) {
			addAt[out.Type](sums, out.Length, t.registers[out.Value], unsafe.Slice((*int64)(t.registers[out.Offset]), block.length))
		})
	}
}

var addAt = [...]func(sums unsafe.Pointer, length int, terms unsafe.Pointer, offsets []int64){
	dtype.Int64: addTerms[int64], dtype.Float32: addTerms[float32], dtype.Float64: addTerms[float64],
	dtype.Complex64: addTerms[complex64], dtype.Complex128: addTerms[complex128],
}

func addTerms[T int64 | float32 | float64 | complex64 | complex128](sums unsafe.Pointer, length int, terms unsafe.Pointer, offsets []int64) {
	totals := unsafe.Slice((*T)(sums), length)
	for i, term := range unsafe.Slice((*T)(terms), len(offsets)) {
		totals[offsets[i]] += term
	}
}
