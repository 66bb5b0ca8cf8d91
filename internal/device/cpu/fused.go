package cpu

import (
	"runtime"
	"sync"
	"sync/atomic"
	"unsafe"

	"gokernel/internal/device"
	"gokernel/internal/device/fused"
	"gokernel/internal/memory/alloc"
)

// taskLength is how many positions a thread takes at a time. It does not depend on the number of
// cores, so a reduction gives the same bits on every machine.
const taskLength = 32 * 1024

// Fused prepares a kernel, which is interpreted a block of positions at a time.
func (Backend) Fused(kernel *fused.Kernel) (device.Step, error) {
	return step(newLaunch(kernel).run)
}

// A launch is a kernel cut into tasks. Each of its tasks is either some whole rows or a chunk of one row.
type launch struct {
	*fused.Kernel
	buffers      []alloc.Address
	rowsPerTask  int
	chunksPerRow int
	tasks        int
	partials     [][]complex128 // by output and task, for reductions of rows that have several chunks
	idle         sync.Pool      // of threads
}

func newLaunch(kernel *fused.Kernel) *launch {
	l := &launch{
		Kernel:       kernel,
		rowsPerTask:  max(taskLength/kernel.Columns, 1),
		chunksPerRow: (kernel.Columns + taskLength - 1) / taskLength,
		partials:     make([][]complex128, len(kernel.Outputs)),
	}
	l.tasks = (l.Rows + l.rowsPerTask - 1) / l.rowsPerTask * l.chunksPerRow
	for i, out := range l.Outputs {
		if out.Reduce != nil && l.chunksPerRow > 1 {
			l.partials[i] = make([]complex128, l.tasks) // wide enough for any register type
		}
	}
	return l
}

func (l *launch) run(buffers []alloc.Address) {
	l.buffers = buffers
	var next atomic.Int64
	work := func(t *thread) {
		for task := int(next.Add(1)) - 1; task < l.tasks; task = int(next.Add(1)) - 1 {
			t.runTask(task)
		}
	}
	var others sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), l.tasks) - 1 {
		others.Go(func() {
			t := l.thread()
			defer l.idle.Put(t)
			work(t)
		})
	}
	first := l.thread()
	defer l.idle.Put(first)
	work(first)
	others.Wait()
	first.combinePartials()
}

func (l *launch) thread() *thread {
	t, ok := l.idle.Get().(*thread)
	if !ok {
		t = newThread(l)
	}
	t.loadUniforms()
	return t
}

// bounds gives the positions of a task.
func (l *launch) bounds(task int) (start, end int) {
	row, chunk := task/l.chunksPerRow*l.rowsPerTask, task%l.chunksPerRow
	start = row*l.Columns + chunk*taskLength
	end = min(row+l.rowsPerTask, l.Rows) * l.Columns
	return start, min(end, start+taskLength)
}

// outputAt points to an element of an output's buffer.
func (l *launch) outputAt(output, offset int) unsafe.Pointer {
	return unsafe.Add(pointer(l.buffers[l.Inputs+output]), offset*l.Outputs[output].Type.Size())
}
