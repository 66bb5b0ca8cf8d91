package shapes

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"gokernel/internal/device"
	"gokernel/internal/device/cpu"
	"gokernel/internal/device/gpu"
	"gokernel/internal/memory"
	"gokernel/internal/units"
)

// The defaults. The first three were measured with CUDA 13 on an H200; the others are allowances.
const (
	defaultContext = 262 * units.MiB
	defaultFFT     = 4 * units.MiB
	defaultBLAS    = 64 * units.MiB
	defaultDNN     = 64 * units.MiB
	// ourKernels is the page that compiled kernels are loaded into.
	ourKernels = 2 * units.MiB
	// libraryKernels is for the code that a library loads at its first launch, which planning does not show.
	libraryKernels = 4 * units.MiB
)

// Complete adds what only the back end knows to the figures of its heap.
func (b *Backend) Complete(d memory.Demand) memory.Demand {
	b.mu.Lock()
	defer b.mu.Unlock()
	d.OnGPU, d.Room, d.Overhead = b.gpu != nil, b.tensorRoom(), b.overhead
	if d.OnGPU && d.Context > 0 && b.actual.Usage().Context == 0 {
		d.Defaults = append(slices.Clip(d.Defaults), "The context's size is a default, because no open context has been measured.")
	}
	return d
}

func (b *Backend) open() {
	if b.overhead.Context == 0 {
		b.overhead.Context = defaultContext
		b.overhead.Libraries += ourKernels
	}
}

// step needs a work area, and does nothing.
func step(workBytes int64) (device.Step, error) {
	return device.Step{WorkBytes: workBytes, Run: func(context.Context, *device.Launch) error { return nil }}, nil
}

// Kernel compiles nothing.
func (b *Backend) Kernel(spec device.Kernel) (device.Step, error) {
	if b.gpu == nil {
		return step(cpu.KernelWork(spec))
	}
	return step(b.gpu.KernelWork(spec))
}

// Scan has a work area on a GPU.
func (b *Backend) Scan(spec device.Scan) (device.Step, error) {
	if b.gpu == nil {
		return step(0)
	}
	return step(gpu.ScanWork(spec))
}

// Paste has no work area.
func (*Backend) Paste(device.Paste) (device.Step, error) { return step(0) }

// FFT has a default work area of the spectrum's size.
func (b *Backend) FFT(spec device.FFT) (device.Step, error) {
	return b.ask(spec, call{library: "cuFFT", state: defaultFFT, work: spec.SignalBytes(), arrays: 2 * spec.SignalBytes()})
}

// MatMul has the work area that the GPU back end gives it.
func (b *Backend) MatMul(spec device.MatMul) (device.Step, error) {
	return b.ask(spec, call{library: "cuBLAS", state: defaultBLAS, work: gpu.MatMulWork(spec), arrays: int64(spec.Cost().Bytes)})
}

// Convolve has a default work area of the smaller of its input and its output.
func (b *Backend) Convolve(spec device.Convolution) (device.Step, error) {
	in, out := int64(spec.Elements(device.ConvInput)*spec.Type.Size()), int64(spec.Elements(device.ConvOutput)*spec.Type.Size())
	return b.ask(spec, call{library: "cuDNN", state: defaultDNN, work: min(in, out, spec.MaxWork), arrays: in + out})
}

// A call is a step of a library.
type call struct {
	library     string
	state, work int64 // the defaults for what the library keeps, and for the work area
	arrays      int64 // the size of its inputs and its result
}

// ask has the real back end prepare a step, which takes no tensor memory, and keeps only the size of its work area.
func (b *Backend) ask(spec device.Spec, c call) (device.Step, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	first := !b.used[c.library]
	b.used[c.library] = true
	b.open()
	if b.gpu != nil && c.arrays > b.before.Total {
		return step(b.assume(c, first, "an array is larger than the GPU"))
	}
	if b.gpu == nil {
		b.overhead.Work = max(b.overhead.Work, b.assume(c, first, ""))
		prepared, err := b.actual.Prepare(spec)
		if err != nil {
			return device.Step{}, err
		}
		return step(prepared.WorkBytes)
	}
	if b.restore == nil {
		b.actual.With(func(device.Backend) { b.restore = b.gpu.Checkpoint() })
	}
	before := b.actual.Usage()
	prepared, err := b.actual.Prepare(spec)
	if err != nil {
		return step(b.assume(c, first, err.Error()))
	}
	after := b.actual.Usage()
	b.overhead.Context = cmp.Or(after.Context, b.overhead.Context)
	b.overhead.Libraries += after.Libraries - before.Libraries
	if first && after.Libraries > before.Libraries {
		b.overhead.Libraries += libraryKernels
	}
	return step(prepared.WorkBytes)
}

// assume takes the defaults for a call, and notes the reason if there is one.
func (b *Backend) assume(c call, first bool, reason string) (workBytes int64) {
	if first {
		b.overhead.Libraries += c.state
	}
	note := fmt.Sprintf("A work area of %s is a default: %s.", c.library, reason)
	if reason != "" && !slices.Contains(b.overhead.Defaults, note) {
		b.overhead.Defaults = append(b.overhead.Defaults, note)
	}
	return c.work
}
