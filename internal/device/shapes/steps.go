package shapes

import (
	"cmp"
	"fmt"
	"slices"

	"gokernel/internal/device"
	"gokernel/internal/device/fused"
	"gokernel/internal/device/gpu"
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
	// largestProductWork is what the GPU back end gives cuBLAS.
	largestProductWork = 32 * units.MiB
)

// Overhead is what a GPU holds besides tensors.
type Overhead struct {
	Context, Libraries int64
	// Work is the largest work area that a GPU would need by default, if the real back end is the CPU's.
	Work int64
	// Defaults says which figures are not from a GPU that is there, and why.
	Defaults []string
}

// Overhead gives the figures for the steps so far.
func (b *Backend) Overhead() Overhead {
	o := b.overhead
	if b.gpu != nil && o.Context > 0 && b.gpu.Usage().Context == 0 {
		o.Defaults = append(slices.Clip(o.Defaults), "The context's size is a default, because no open context has been measured.")
	}
	return o
}

// OnGPU reports whether the real back end is a GPU's.
func (b *Backend) OnGPU() bool { return b.gpu != nil }

func (b *Backend) open() {
	if b.overhead.Context == 0 {
		b.overhead.Context = defaultContext
		b.overhead.Libraries += ourKernels
	}
}

// Fused compiles nothing.
func (b *Backend) Fused(kernel *fused.Kernel) (device.Step, error) {
	if b.gpu == nil {
		return device.Step{}, nil
	}
	return device.Step{WorkBytes: b.gpu.FusedWork(kernel)}, nil
}

// Scatter has no work area.
func (*Backend) Scatter(device.Scatter) (device.Step, error) { return device.Step{}, nil }

// Scan has a work area on a GPU.
func (b *Backend) Scan(spec device.Scan) (device.Step, error) {
	if b.gpu == nil {
		return device.Step{}, nil
	}
	return device.Step{WorkBytes: gpu.ScanWork(spec)}, nil
}

// Paste has no work area.
func (*Backend) Paste(device.Paste) (device.Step, error) { return device.Step{}, nil }

// FFT has a default work area of the spectrum's size.
func (b *Backend) FFT(spec device.FFT) (device.Step, error) {
	bytes := int64(spec.Batch * spec.Precision.Size())
	for _, n := range spec.Lengths {
		bytes *= int64(n)
	}
	if spec.Transform == device.Forward || spec.Transform == device.Inverse {
		bytes *= 2
	}
	return b.size(call{library: "cuFFT", state: defaultFFT, work: bytes, arrays: 2 * bytes}, func() (device.Step, error) { return b.Backend.FFT(spec) })
}

// MatMul has the work area that the GPU back end gives it.
func (b *Backend) MatMul(spec device.MatMul) (device.Step, error) {
	bytes := int64(spec.Batch * (spec.M*spec.K + spec.K*spec.N + spec.M*spec.N) * spec.Type.Size())
	c := call{library: "cuBLAS", state: defaultBLAS, work: min(bytes, largestProductWork), arrays: bytes}
	return b.size(c, func() (device.Step, error) { return b.Backend.MatMul(spec) })
}

// Convolve has a default work area of the smaller of its input and its output.
func (b *Backend) Convolve(spec device.Convolution, maxWork int64) (device.Step, error) {
	in, out := int64(spec.Elements(device.ConvInput)*spec.Type.Size()), int64(spec.Elements(device.ConvOutput)*spec.Type.Size())
	c := call{library: "cuDNN", state: defaultDNN, work: min(in, out, maxWork), arrays: in + out}
	return b.size(c, func() (device.Step, error) { return b.Backend.Convolve(spec, maxWork) })
}

// A call is a step of a library.
type call struct {
	library     string
	state, work int64 // the defaults for what the library keeps, and for the work area
	arrays      int64 // the size of its inputs and its result
}

// size has the real back end prepare a step, which takes no tensor memory, and keeps only the size of its work area.
func (b *Backend) size(c call, prepare func() (device.Step, error)) (device.Step, error) {
	first := !b.used[c.library]
	b.used[c.library] = true
	b.open()
	if b.gpu != nil && c.arrays > b.before.Total {
		return b.assume(c, first, "an array is larger than the GPU"), nil
	}
	if b.gpu == nil {
		b.overhead.Work = max(b.overhead.Work, b.assume(c, first, "").WorkBytes)
		step, err := prepare()
		return device.Step{WorkBytes: step.WorkBytes}, err
	}
	if b.restore == nil {
		b.restore = b.gpu.Checkpoint()
	}
	before := b.gpu.Usage()
	step, err := prepare()
	if err != nil {
		return b.assume(c, first, err.Error()), nil
	}
	after := b.gpu.Usage()
	b.overhead.Context = cmp.Or(after.Context, b.overhead.Context)
	if b.overhead.Libraries += after.Libraries - before.Libraries; first && after.Libraries > before.Libraries {
		b.overhead.Libraries += libraryKernels
	}
	return device.Step{WorkBytes: step.WorkBytes}, nil
}

func (b *Backend) assume(c call, first bool, reason string) device.Step {
	if first {
		b.overhead.Libraries += c.state
	}
	note := fmt.Sprintf("A work area of %s is a default: %s.", c.library, reason)
	if reason != "" && !slices.Contains(b.overhead.Defaults, note) {
		b.overhead.Defaults = append(b.overhead.Defaults, note)
	}
	return device.Step{WorkBytes: c.work}
}
