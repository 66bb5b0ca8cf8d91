package cpu

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"gokernel/internal/device"
	"gokernel/internal/device/fused"
	"gokernel/internal/device/op"
)

// taskLength is how many positions a thread takes at a time. It does not depend on the number of
// cores, so a reduction gives the same bits on every machine.
const taskLength = 32 * 1024

// Kernel prepares a fused kernel, which is interpreted a block of positions at a time.
func (Backend) Kernel(spec device.Kernel) (device.Step, error) {
	return device.Step{Run: newProgram(spec.Kernel).run, Source: spec.Kernel.String()}, nil
}

// A program is a kernel cut into tasks. Each task is either some whole rows or a chunk of one row.
type program struct {
	*fused.Kernel
	apply        []op.Func
	uniform      []bool // whether an instruction has one value at all positions, and is evaluated once
	rowsPerTask  int
	chunksPerRow int
	tasks        int
}

func newProgram(kernel *fused.Kernel) *program {
	p := &program{
		Kernel:       kernel,
		apply:        make([]op.Func, len(kernel.Code)),
		uniform:      make([]bool, len(kernel.Code)),
		rowsPerTask:  max(taskLength/kernel.Columns, 1),
		chunksPerRow: divideUp(kernel.Columns, taskLength),
	}
	p.tasks = divideUp(p.Rows, p.rowsPerTask) * p.chunksPerRow
	varies := func(r fused.Register) bool { return r != fused.None && !p.uniform[r] }
	for i, in := range p.Code {
		p.uniform[i] = in.Kind == fused.Param || !in.Index && !slices.ContainsFunc(in.Args[:], varies)
		if in.Kind == fused.Apply {
			p.apply[i] = in.Op.CPU[p.TypeOf(in.Args[0])]
		}
	}
	return p
}

// A launch is one run of a program.
type launch struct {
	*program
	args     *device.Launch
	partials [][]complex128 // by output and task, for reductions of rows that have several chunks
}

func (p *program) run(ctx context.Context, args *device.Launch) error {
	l := launch{program: p, args: args}
	if p.chunksPerRow > 1 && p.Reduces() {
		l.partials = make([][]complex128, len(p.Outputs))
		for i, out := range p.Outputs {
			if out.Reduce != nil {
				l.partials[i] = make([]complex128, p.tasks) // wide enough for any register type
			}
		}
	}
	first := newThread(l)
	defer first.release()
	if p.tasks == 1 {
		first.runTask(0)
		return nil
	}
	shareTasks(ctx, first)
	first.combinePartials()
	return ctx.Err()
}

// shareTasks has all cores take tasks until there are no more, or the context ends.
func shareTasks(ctx context.Context, first *thread) {
	var next atomic.Int64
	work := func(t *thread) {
		for task := int(next.Add(1)) - 1; task < t.tasks && ctx.Err() == nil; task = int(next.Add(1)) - 1 {
			t.runTask(task)
		}
	}
	var others sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), first.tasks) - 1 {
		others.Go(func() {
			t := newThread(first.launch)
			defer t.release()
			work(t)
		})
	}
	work(first)
	others.Wait()
}

// bounds gives the positions of a task.
func (p *program) bounds(task int) (start, end int) {
	row, chunk := task/p.chunksPerRow*p.rowsPerTask, task%p.chunksPerRow
	start = row*p.Columns + chunk*taskLength
	end = min(row+p.rowsPerTask, p.Rows) * p.Columns
	return start, min(end, start+taskLength)
}

// outputAt points to an element of an output's buffer.
func (l *launch) outputAt(output, offset int) unsafe.Pointer {
	return unsafe.Add(pointer(l.args.Buffers[l.Inputs+output]), offset*l.Outputs[output].Type.Size())
}
