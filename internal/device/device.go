// Package device is the interface between the tensor engine and the hardware that runs its work.
//
// A step of work is described by a Spec, which is plain data. A Backend prepares a Spec once, which
// gives a Step, and runs that any number of times, each with a Launch that says where its arrays are.
//
// To add a kind of step, write its Spec, and add a method to Preparer. The CPU, CUDA and shapes-only
// back ends then do not compile until they have it. All of a Spec's fields are in a plan's key by themselves.
package device

import (
	"context"
	"time"

	"gokernel/internal/device/fused"
	"gokernel/internal/dtype"
	"gokernel/internal/memory"
	"gokernel/internal/memory/alloc"
)

// Backend runs work in the order in which it is given. An error that more free memory could cure wraps alloc.ErrExhausted.
type Backend interface {
	// Source maps memory, and reads the device's figures without opening it.
	memory.Source
	Preparer

	Traits() Traits
	// Upload and Download are for a few bytes. They follow the queued work.
	Upload(dst alloc.Address, src []byte) error
	Download(dst []byte, src alloc.Address) error
	// Copier is for arrays of about that size.
	Copier(bytes int64) (Copier, error)
	// Unpin undoes Copier.Pin, and ignores what is not pinned.
	Unpin(alloc.Address)
	// Time calls run, which launches steps, and returns how long the device took over them.
	Time(run func() error) (time.Duration, error)
	// Wait returns when all queued work is done.
	Wait() error
	// ReleaseLibraries gives back the memory that libraries keep between steps. Steps take it again when they next run.
	ReleaseLibraries()
	// Close gives the device back, and ends all its Steps. All memory has been unmapped first. The next use opens it again.
	Close() error
}

// A Preparer compiles or plans each kind of step. It allocates no tensor memory.
type Preparer interface {
	Kernel(Kernel) (Step, error)
	FFT(FFT) (Step, error)
	MatMul(MatMul) (Step, error)
	Scan(Scan) (Step, error)
	Sort(Sort) (Step, error)
	Paste(Paste) (Step, error)
	Convolve(Convolution) (Step, error)
	Factorise(Factorisation) (Step, error)
}

// Traits are what never changes about a back end.
type Traits struct {
	// Name is how users choose it: "cpu" or "cuda:N". Model names the hardware.
	Name, Model string
	// OnHost says that its addresses are the host's, that its steps are finished when they return, and that it is safe for concurrent use.
	OnHost bool
	Rates  Rates
	// FlopsPerByte is how much arithmetic a kernel can do for nothing while it moves a byte. It is 0 where kernels are interpreted.
	FlopsPerByte int
	// Transforms says that its kernels have fused.Transform.
	Transforms bool
}

// A Compiler is a back end that can compile several kernels at once.
type Compiler interface {
	// CompileAhead starts on a kernel that is about to be prepared, and does not wait.
	CompileAhead(Kernel)
}

// A Spec describes one step.
type Spec interface {
	Cost() Cost
	// String is the step's name in a report.
	String() string
	prepare(Preparer) (Step, error)
}

// A Call is the Spec of a step that is not fused: it reads whole arrays from memory, and writes one.
type Call interface {
	Spec
	// Result is the type and the shape of what it writes.
	Result() (dtype.DType, []int)
}

// A Shrinkable call has a choice of methods, which trade a work area for speed.
type Shrinkable interface {
	WithMaxWork(bytes int64) Call
}

// Cost is the memory traffic and the arithmetic of a step.
type Cost struct{ Bytes, Flops float64 }

// Rates are about what a device does in a nanosecond. They are fixed, so that plans do not depend on the machine's load.
type Rates Cost

// Time is about how long some work takes.
func (r Rates) Time(c Cost) time.Duration {
	const ages = float64(1000 * time.Hour) // keeps the sums in an estimate of terabytes from overflowing
	return time.Duration(min(c.Bytes/r.Bytes+c.Flops/r.Flops, ages))
}

// A Step is a Spec that is ready to run. It owns no scratch memory.
type Step struct {
	// WorkBytes is the size of the work area that a launch must bring.
	WorkBytes int64
	// Latency is about how long a factorisation takes beyond what its Cost says.
	Latency time.Duration
	// Run queues the work. If the context ends it may stop early, with its outputs half written.
	Run func(context.Context, *Launch) error
	// Source is the code that was compiled, or empty if the step is a library's.
	Source string
}

// A Launch is all that changes between two runs of a Step.
type Launch struct {
	Buffers []alloc.Address // the inputs, then the outputs
	Work    alloc.Address
	Params  []fused.Scalar
}
