// Package gpu is the CUDA back end: fused kernels compiled by NVRTC, cuFFT, cuBLAS, cuDNN and cuSOLVER, on one queue.
package gpu

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"

	"gokernel/internal/device"
	"gokernel/internal/device/cuda"
	"gokernel/internal/memory/alloc"
	"gokernel/internal/memory/nvml"
)

// Backend implements backend.Backend. It opens its context at the first use, and is not safe for concurrent use.
type Backend struct {
	ordinal int
	driver  *cuda.Driver
	device  *cuda.Device
	monitor *nvml.Device // nil without NVML
	listed  bool         // whether NVML has ever shown this process, so that its ids are ours

	spareCore bool // for a launcher

	images *imageCache
	fft    *cuda.FFTLibrary
	blas   *cuda.BLASLibrary
	dnn    *cuda.DNNLibrary

	solvers  *cuda.SolverLibrary
	noSolver error // why that is nil, once it has been looked for

	*session // nil while the context is closed
}

// A session is a context and everything that dies with it.
type session struct {
	context  *cuda.Context
	queue    *queue
	launcher *launcher
	streak   int // the launches of our own kernels since any other use of the context
	bus      *bus
	kernels  map[string]*compiled
	plans    []*plan // the least recently used first
	handle   *cuda.BLAS
	products *graphCache[product]
	solver   *cuda.Solver
	timer    *timer
	convolver

	contextBytes, libraryBytes int64
}

// New returns the back end for a GPU. It returns cuda.ErrNoDevice if there is none.
func New(ordinal int) (*Backend, error) {
	driver, err := cuda.LoadDriver()
	if err != nil {
		return nil, err
	}
	card, err := driver.Device(ordinal)
	if err != nil {
		return nil, err
	}
	monitor, _ := nvml.Find(card.UUID) // without it, Usage reports less
	return &Backend{
		ordinal: ordinal, driver: driver, device: card, monitor: monitor,
		images: newImageCache(card.Target), spareCore: runtime.GOMAXPROCS(0) > 1,
	}, nil
}

// WarmUp starts what would delay the first result, short of opening a context.
func (b *Backend) WarmUp() { b.images.warmUp() }

// Name returns "cuda:N".
func (b *Backend) Name() string { return fmt.Sprintf("cuda:%d", b.ordinal) }

// Traits gives rates that the card is sure to beat. Bandwidth goes with its size. Arithmetic does not, in double precision.
func (b *Backend) Traits() device.Traits {
	return device.Traits{Name: b.Name(), Model: b.device.Name, Rates: b.rates(), FlopsPerByte: 8, Transforms: true}
}

func (b *Backend) rates() device.Rates {
	return device.Rates{Bytes: float64(max(200, 8*b.device.Multiprocessors)), Flops: 1000}
}

// do runs f in the context, opening it if need be, after the launches that have been handed over.
func (b *Backend) do(f func() error) error {
	var err error
	if b.session == nil {
		err = b.open()
	}
	if err == nil {
		b.streak = 0
		err = cmp.Or(b.launcher.drain(), b.context.Do(f)) // f runs even so, in case it is giving something back
	}
	if errors.Is(err, cuda.ErrOutOfMemory) {
		return fmt.Errorf("%w: %w", alloc.ErrExhausted, err)
	}
	return err
}

func (b *Backend) open() error {
	s := &session{kernels: map[string]*compiled{}, bus: &bus{}}
	err := b.measure(&s.contextBytes, func() (err error) {
		s.context, err = b.device.Open()
		return err
	})
	if errors.Is(err, cuda.ErrTaken) {
		return fmt.Errorf("opening %s: %w. %s", b.Name(), cuda.ErrTaken, b.alternatives())
	}
	if err != nil {
		return fmt.Errorf("opening %s: %w", b.Name(), err)
	}
	err = s.context.Do(func() (err error) {
		s.queue, err = newQueue(s.context)
		return err
	})
	if err != nil {
		return errors.Join(err, s.context.Close())
	}
	measure := func(f func() error) error { return b.measure(&s.libraryBytes, f) }
	s.launcher = &launcher{context: s.context, chains: newGraphCache[chain](chainSightings, measure)}
	s.products = newGraphCache[product](productSightings, measure)
	b.session = s
	return nil
}

// Close destroys the context, which takes the process off the GPU. It fails if no other could be opened.
func (b *Backend) Close() error {
	b.noSolver = nil
	if b.session == nil {
		return nil
	}
	waited := b.Wait()
	b.ReleaseLibraries() // their state on the host must go while the context is there
	_ = b.do(b.closeBus) // which fails only in a broken context
	err := b.context.Close()
	b.session = nil
	cuda.TrimHostHeap()
	if errors.Is(waited, cuda.ErrBroken) {
		return waited
	}
	return err
}

// Map gets memory from the driver.
func (b *Backend) Map(bytes int64) (address alloc.Address, err error) {
	err = b.do(func() (err error) {
		address, err = b.context.Alloc(bytes)
		return err
	})
	return address, err
}

// Unmap gives memory back to the driver. That fails only in a broken context, which the next step reports.
func (b *Backend) Unmap(address alloc.Address, _ int64) {
	_ = b.do(func() error { return errors.Join(b.context.Synchronize(), b.context.Free(address)) })
}

// Upload copies src to the device.
func (b *Backend) Upload(dst alloc.Address, src []byte) error {
	return b.do(func() error { return b.context.Upload(dst, src) })
}

// Download fills dst from the device.
func (b *Backend) Download(dst []byte, src alloc.Address) error {
	return b.do(func() error { return b.context.Download(dst, src) })
}

// Wait returns when all queued work is done.
func (b *Backend) Wait() error {
	if b.session == nil {
		return nil
	}
	return b.do(b.context.Synchronize)
}

// ReleaseLibraries destroys the libraries' plans and handles, and the graphs. That fails only in a broken context,
// which the next step reports.
func (b *Backend) ReleaseLibraries() {
	if b.session != nil {
		_ = b.do(func() error {
			b.launcher.chains.clear()
			return errors.Join(b.dropPlans(0), b.dropHandle(), b.dropConvolver(), b.dropSolver())
		})
	}
}
