package gpu

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"gokernel/internal/device"
	"gokernel/internal/device/cuda"
	"gokernel/internal/dtype"
	"gokernel/internal/memory/alloc"
)

const (
	// passFlops keeps a pass short, since an interrupt is seen only between two.
	passFlops = 5e10
	// passElements keeps its threads' numbers within 32 bits.
	passElements = 1 << 28
)

// A factoriser is how one kind of batch is factorised.
type factoriser struct {
	device.Factorisation
	factors []device.Factor
	batched bool // whether it uses a batched routine
	atOnce  int  // matrices
	kernels      // found by a run, since an estimate needs none
	warm    bool
}

// FindSolver loads cuSOLVER. Without it the error is a *device.NoLibraryError, and it is not looked for again until Close.
func (b *Backend) FindSolver() error {
	if b.solvers == nil && b.noSolver == nil {
		var err error
		if b.solvers, err = cuda.LoadSolver(b.device.Target); err != nil {
			b.noSolver = &device.NoLibraryError{Reason: err}
		}
	}
	return b.noSolver
}

// Factorise prepares a factorisation, in passes over its batch.
func (b *Backend) Factorise(spec device.Factorisation) (device.Step, error) {
	if err := b.FindSolver(); err != nil {
		return device.Step{}, err
	}
	elements := spec.M * max(spec.N, spec.Sides)
	if elements > math.MaxInt32 {
		return device.Step{}, fmt.Errorf("%v: cuSOLVER takes at most %d elements in a matrix", spec, math.MaxInt32)
	}
	limit := batchLimit(spec)
	f := &factoriser{Factorisation: spec, factors: spec.Factors()}
	f.atOnce = max(min(limit, spec.Batch, int(passFlops/spec.Flops()), passElements/elements), 1)
	f.batched = f.atOnce > 1 || limit > 0 && (spec.Method == device.SVD || spec.Method == device.Eigh)
	var workBytes int64
	err := b.withSolver(f, func() error {
		for _, count := range []int{f.atOnce, (spec.Batch-1)%f.atOnce + 1} {
			nowhere := make([]alloc.Address, len(f.factors)+2)
			p := &pass{backend: b, problem: cuda.Problem{Measuring: true}, count: count, inputs: nowhere, results: nowhere}
			if err := f.run(p); err != nil {
				return err
			}
			workBytes = max(workBytes, int64(p.problem.Work)+p.problem.WorkBytes)
		}
		return nil
	})
	return device.Step{WorkBytes: workBytes, Latency: f.latency(b.device.Multiprocessors), Run: func(ctx context.Context, l *device.Launch) error {
		if err := f.compile(b); err != nil {
			return err
		}
		return b.withSolver(f, func() error { // again, since it may have been released
			return b.enqueue(&f.warm, spec.Cost(), func() error { return f.runAll(ctx, b, l, workBytes) })
		})
	}}, err
}

// latency comes from taking the columns of a large matrix one after another. A batched routine takes a matrix on each multiprocessor.
func (f *factoriser) latency(multiprocessors int) time.Duration {
	const small, eachColumn = 32, 20 * time.Microsecond
	if max(f.M, f.N) <= small {
		return 0
	}
	turns := divideUp(f.Batch, min(f.atOnce, multiprocessors))
	return time.Duration(turns*max(min(f.M, f.N), small)) * eachColumn
}

func (f *factoriser) compile(b *Backend) error {
	if f.loadedIn != nil && f.loadedIn == b.session {
		return nil
	}
	if suitsABlock(f.Factorisation) {
		code, err := b.compile(eighSource(f.Type), false)
		if err != nil {
			return err
		}
		f.eighKernel = code.main
	}
	code, err := b.compile(factoriseSource(f.Type), false)
	if err != nil {
		return err
	}
	f.stages = code.main
	err = b.do(func() error {
		return b.measure(&b.libraryBytes, func() (err error) { // the driver may load a module's data only now
			f.verdictAt, err = b.context.Global(code.module, "verdict")
			return err
		})
	})
	if err == nil {
		f.loadedIn = b.session
	}
	return err
}

func (f *factoriser) runAll(ctx context.Context, b *Backend, l *device.Launch, workBytes int64) error {
	sizes := []int{f.M * f.N * f.Type.Size(), f.M * f.Sides * f.Type.Size()}[:len(l.Buffers)-len(f.factors)]
	inputs := len(sizes)
	for _, factor := range f.factors {
		sizes = append(sizes, factor.Bytes())
	}
	for first, arrays := 0, slices.Clone(l.Buffers); first < f.Batch; first += f.atOnce {
		if err := ctx.Err(); err != nil {
			return err
		}
		err := f.run(&pass{
			backend: b, problem: cuda.Problem{Work: l.Work, WorkBytes: workBytes},
			first: first, count: min(f.atOnce, f.Batch-first), inputs: arrays[:inputs], results: arrays[inputs:],
		})
		if err != nil {
			return err
		}
		for i, size := range sizes {
			arrays[i] += alloc.Address(f.atOnce * size)
		}
	}
	return nil
}

// run completes a pass, queues it, and waits for its verdict.
func (f *factoriser) run(p *pass) error {
	q := &p.problem
	p.factoriser, q.Type = f, f.Type
	q.Count, q.M, q.N, q.Sides = uintptr(p.count), uintptr(f.M), uintptr(f.N), uintptr(f.Sides)
	q.Info = p.take(dtype.Int32.Size())
	methods[f.Method](p)
	return p.conclude()
}

// withSolver runs work in the context, with the handles that a factoriser uses.
func (b *Backend) withSolver(f *factoriser, work func() error) error {
	if f.Method == device.Lstsq || f.batched && (f.Method == device.QR || f.Method == device.Solve) {
		if err := b.openHandle(); err != nil {
			return err
		}
	}
	return b.do(func() (err error) {
		if b.solver == nil {
			err = b.measure(&b.libraryBytes, func() (err error) {
				b.solver, err = b.solvers.NewHandle()
				return err
			})
		}
		if err != nil {
			return err
		}
		return work()
	})
}

func (b *Backend) dropSolver() error {
	solver := b.solver
	if solver == nil {
		return nil
	}
	b.solver = nil
	return errors.Join(b.context.Synchronize(), b.measure(&b.libraryBytes, solver.Destroy))
}
