package cpu

import (
	"context"
	"errors"
	"iter"
	"runtime"
	"unsafe"

	"gokernel/internal/device"
	"gokernel/internal/device/fused"
	"gokernel/internal/device/parallel"
)

// instructionsPerCore is the fewest positions × instructions that repay using another core.
const instructionsPerCore = 1 << 16

// Kernel prepares a fused kernel, which is interpreted a block of positions at a time.
func (Backend) Kernel(spec device.Kernel) (device.Step, error) {
	if spec.Lines.Length > 0 {
		return device.Step{}, errors.New("its Fourier transform was asked of a GPU before the device changed; compute it again")
	}
	p := newProgram(spec.Kernel)
	if p.Writes(fused.Scattered) {
		return device.Step{Run: p.scatter, WorkBytes: KernelWork(spec), Source: spec.Kernel.String()}, nil
	}
	return device.Step{Run: p.run, Source: spec.Kernel.String()}, nil
}

// A launch is one run of a program.
type launch struct {
	*program
	args     *device.Launch
	partials [][]byte // by output, row and chunk, for reductions of rows that have several chunks
}

func (p *program) run(ctx context.Context, args *device.Launch) error {
	l := launch{program: p, args: args}
	if p.chunks > 1 && p.reduces {
		l.partials = make([][]byte, len(p.Outputs))
		for i, out := range p.Outputs {
			if out.Reduce != nil {
				l.partials[i] = view[byte](make([]complex128, p.rows*p.chunks)) // for any register type
			}
		}
	}
	first := newThread(l)
	defer first.release()
	if p.tasks == 1 {
		first.runTask(ctx, 0)
		return ctx.Err()
	}
	first.shareTasks(ctx)
	first.combinePartials()
	return ctx.Err()
}

func (t *thread) shareTasks(ctx context.Context) {
	parallel.Share(ctx, min(runtime.GOMAXPROCS(0), t.Rows*t.Columns*len(t.varying)/instructionsPerCore), t.tasks, func(worker int, tasks iter.Seq[int]) {
		t := t
		if worker > 0 {
			t = newThread(t.launch)
			defer t.release()
		}
		for task := range tasks {
			t.runTask(ctx, task)
		}
	})
}

// outputAt points to an element of an output's buffer.
func (l *launch) outputAt(output, offset int) unsafe.Pointer {
	return unsafe.Add(pointer(l.args.Buffers[l.Inputs+output]), offset*l.Outputs[output].Type.Size())
}
