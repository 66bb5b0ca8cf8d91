// Package device is the interface between the tensor engine and the hardware that runs its work.
package device

import (
	"gokernel/internal/device/fused"
	"gokernel/internal/dtype"
	"gokernel/internal/memory/alloc"
)

// Backend runs work in the order in which it is given. It is not safe for concurrent use.
// An error that more free memory could cure wraps alloc.ErrExhausted.
type Backend interface {
	alloc.Source

	// Name is how users choose the back end: "cpu" or "cuda:N".
	Name() string
	// Model names the hardware.
	Model() string
	// Usage reads the device's figures, without opening it.
	Usage() Usage

	Upload(dst alloc.Address, src []byte) error
	Download(dst []byte, src alloc.Address) error

	// These compile or plan a step, which can be run any number of times until
	// ReleaseLibraries or Close.
	Fused(*fused.Kernel) (Step, error)
	FFT(FFT) (Step, error)
	MatMul(MatMul) (Step, error)
	Scatter(Scatter) (Step, error)
	Scan(Scan) (Step, error)
	Paste(Paste) (Step, error)
	// Convolve is like them. It takes the fastest method whose work area has at most maxWork bytes,
	// or else the one with the smallest. It allocates nothing, so it also tells what a step would need.
	Convolve(spec Convolution, maxWork int64) (Step, error)

	// Wait returns when all queued work is done.
	Wait() error
	// ReleaseLibraries gives back the memory that libraries keep between steps.
	ReleaseLibraries()
	// Close gives the device back. All memory has been unmapped first. The next use opens it again.
	Close() error
}

// Step is work that is ready to run.
type Step struct {
	// WorkBytes is the size of the work area that Run needs.
	WorkBytes int64
	// Run queues the work. The buffers are the inputs, then the outputs.
	Run func(buffers []alloc.Address, work alloc.Address) error
}

// Transform is a kind of Fourier transform.
type Transform uint8

// The transforms. None is normalised.
const (
	Forward Transform = iota
	Inverse
	RealToComplex
	ComplexToReal // may overwrite its input
)

// FFT transforms Batch contiguous arrays.
type FFT struct {
	Transform Transform
	Precision dtype.DType // Float32 or Float64
	Batch     int
	Lengths   []int // of the signal, so the complex side of a real transform has about half the last
}

// MatMul multiplies Batch contiguous row-major matrices, M×K by K×N, of a float or complex type.
type MatMul struct {
	Type           dtype.DType
	Batch, M, K, N int
	// A transposed side is stored as K×M, or as N×K.
	TransposeA, TransposeB bool
}

// Scatter reads Count elements of a register type and as many Int64 offsets. It zeroes Length elements
// of Type.Wide(), and adds each element at its offset, or at the nearest end.
type Scatter struct {
	Type          dtype.DType
	Count, Length int
}

// Scan gives running totals along the middle axis of an Outer×Length×Inner array of a register type. It adds in Type.Wide().
type Scan struct {
	Type                 dtype.DType
	Outer, Length, Inner int
}

// Usage is what a device reports of its memory, in bytes.
type Usage struct {
	Total, Free int64
	Open        bool  // whether a context is open
	Context     int64 // as measured when it opened
	Libraries   int64 // compiled kernels, FFT plans and cuBLAS, as measured when each was made
	Process     int64 // NVML's figure for this process, if ProcessKnown
	// ProcessKnown is false without NVML, and where it hides process ids, as in some containers.
	ProcessKnown bool
	Used         int64 // what all processes hold on a GPU
}
