package gpu

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"gokernel/internal/device"
	"gokernel/internal/device/cuda"
	"gokernel/internal/device/parallel"
)

const (
	// ringSize is how many launches may wait for the launcher.
	ringSize = 64
	// chainLength is how many it makes as one graph. Giving those their arguments takes a quarter of the time of launching each.
	chainLength, chainSightings = 16, 4
)

// A chain is the kernels of such a graph, in order.
type chain [chainLength]cuda.Function

// A launcher makes launches on another core, in their order. The driver takes as long over a small kernel as
// the engine takes to record it, and this lets the two overlap.
//
// One goroutine at a time may call add and drain. The launcher's own exists only while there are launches.
type launcher struct {
	context *cuda.Context
	ring    [ringSize]handedOver
	serving atomic.Bool // whether its goroutine exists

	added atomic.Int64
	_     [64]byte // keeps the two cores' writes on different cache lines
	made  atomic.Int64

	mu      sync.Mutex // held while launching
	chains  *graphCache[chain]
	failure error
}

// An ownKernel is a kernel of ours in one step.
type ownKernel struct {
	cuda.Call
	bind func(*cuda.Call, *device.Launch) // sets all that changes between launches
}

// bound is good until the next call of it for the step.
func (k *ownKernel) bound(l *device.Launch) cuda.Call {
	k.bind(&k.Call, l)
	return k.Call
}

type handedOver struct {
	kernel *ownKernel
	device.Launch
}

func (h *handedOver) bound() cuda.Call { return h.kernel.bound(&h.Launch) }

// add copies the arguments, and has the kernel launched with them. After a failure it may return that instead.
func (l *launcher) add(kernel *ownKernel, arguments *device.Launch) error {
	next := l.added.Load()
	if next-l.made.Load() == ringSize {
		if err := l.drain(); err != nil {
			return err
		}
	}
	h := &l.ring[next%ringSize]
	h.kernel, h.Work = kernel, arguments.Work
	h.Buffers, h.Params = append(h.Buffers[:0], arguments.Buffers...), append(h.Params[:0], arguments.Params...)
	l.added.Add(1)
	if !l.serving.Load() && !l.serving.Swap(true) {
		go l.serve()
	}
	return nil
}

func (l *launcher) waiting() bool { return l.made.Load() < l.added.Load() }

func (l *launcher) serve() {
	for {
		for parallel.SpinUntil(l.waiting) {
			_ = l.drain() // the next caller gets the failure too
		}
		l.serving.Store(false)
		if !l.waiting() || l.serving.Swap(true) { // add may have come just before the store
			return
		}
	}
}

// drain returns once every launch has been made. Later steps would read what a failed one has not written,
// so after that none is made, and the failure is returned for ever.
func (l *launcher) drain() error {
	if !parallel.SpinUntil(l.mu.TryLock) { // waking would take as long as many launches
		l.mu.Lock()
	}
	defer l.mu.Unlock()
	if l.failure == nil && l.waiting() {
		if err := l.context.Do(l.launchAll); err != nil {
			l.failure = lost(err)
		}
	}
	if l.failure != nil {
		l.made.Store(l.added.Load())
	}
	return l.failure
}

// launchAll catches up through chains whenever it is behind.
func (l *launcher) launchAll() (err error) {
	for l.waiting() && err == nil {
		first, count := l.made.Load(), 1
		at := func(i int) *handedOver { return &l.ring[(first+int64(i))%ringSize] }
		if l.added.Load()-first >= chainLength {
			count, err = chainLength, l.launchChain(at)
		} else {
			err = l.context.Launch(at(0).bound())
		}
		l.made.Add(int64(count))
	}
	return err
}

func (l *launcher) launchChain(at func(int) *handedOver) (err error) {
	var kernels chain
	for i := range kernels {
		kernels[i] = at(i).kernel.Function
	}
	graph := l.chains.find(kernels, func() (*cuda.Graph, error) {
		calls := make([]cuda.Call, chainLength)
		for i := range calls {
			calls[i] = at(i).bound()
		}
		return l.context.NewChain(calls)
	})
	for i := 0; i < chainLength && err == nil; i++ {
		if graph == nil {
			err = l.context.Launch(at(i).bound())
		} else {
			err = graph.Set(i, at(i).bound())
		}
	}
	if graph == nil || err != nil {
		return err
	}
	return graph.Launch()
}

// lost words a launch's failure for whoever comes after it. It hides a shortage of memory, since a retry cannot mend this one.
func lost(err error) error {
	if errors.Is(err, cuda.ErrBroken) {
		return err
	}
	return fmt.Errorf("an earlier kernel could not be launched (%s), so the GPU's tensors are lost; run %%reset_gpu", err.Error())
}
