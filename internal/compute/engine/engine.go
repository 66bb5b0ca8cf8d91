package engine

import (
	"encoding/binary"
	"math/rand/v2"
	"sync"
	"sync/atomic"

	"gokernel/internal/compute/planner"
	"gokernel/internal/device"
	"gokernel/internal/device/cpu"
	"gokernel/internal/memory"
)

// An Engine is some devices, the values on them, and the plans that compute those.
type Engine struct {
	// host has the copies that Tensor.CPU makes, apart from the main device even if that is the CPU too.
	// parking has the main device's values that have been spilled, or while it is given back.
	host, parking *deviceState
	parked        parkingBackend
	plans         *planner.Cache
	unpooled      *Pool       // stands in for the pool of every goroutine that has none, and owns nothing
	fork          *Fork       // nil unless the engine is an estimate's
	trial         *spillTrial // nil unless that estimate spills
	family        family
	trace         atomic.Pointer[Trace]
	poisoning     atomic.Bool

	choose  sync.Once  // the main device, when it is first needed
	oneFork sync.Mutex // held from a Fork to its End

	mu        sync.Mutex // guards the rest, the pools, and all that changes in values
	main      *deviceState
	mainError error
	random    *rand.PCG
	pools     int    // that are open
	graphs    uint64 // that have been gathered
	spares    []*run // that are over, the latest last
	spill     spiller
	recycled  []*Value
	recipes   recipeCache
	latest    *planner.Layout // of the flush that ended last

	accumulations uint32 // that have been begun

	jobs       int
	pinning    int           // the goroutines that have pinned memory outside a job
	leftOver   int           // the jobs that go on after an interrupt has ended the wait for them
	exclusive  bool          // whether new jobs must wait, because the device is being given back
	collecting bool          // see collectIfDue
	changed    chan struct{} // closed when a job ends; nil if nobody waits for that
}

// New returns an engine whose main device is b. With nil, GOKERNEL_DEVICE chooses it when it is first needed.
func New(b device.Backend) *Engine {
	e := &Engine{plans: planner.NewCache(), random: rand.NewPCG(rand.Uint64(), 0)}
	e.host, e.parking = e.newDevice("host", memory.OnHost, cpu.Backend{}), e.newDevice("host", memory.Parked, &e.parked)
	e.unpooled = &Pool{engine: e}
	if b != nil {
		e.main = e.newDevice(b.Traits().Name, memory.OnDevice, b)
	}
	return e
}

// unlocked lets go of the engine's lock while f runs. Values may have changed when it returns.
func (e *Engine) unlocked(f func()) {
	e.mu.Unlock()
	defer e.mu.Lock()
	f()
}

// Seed makes the keys that follow repeatable.
func (e *Engine) Seed(seed uint64) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.random.Seed(seed, 0)
}

// RandomState is all that decides the keys that follow: the two words of a PCG generator, big-endian.
type RandomState [16]byte

// RandomState gives the state that SetRandomState goes back to.
func (e *Engine) RandomState() RandomState {
	e.mu.Lock()
	defer e.mu.Unlock()
	tagged, _ := e.random.MarshalBinary() // which cannot fail
	return RandomState(tagged[len("pcg:"):])
}

// SetRandomState makes the keys follow that followed s. Every s is valid.
func (e *Engine) SetRandomState(s RandomState) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.random.Seed(binary.BigEndian.Uint64(s[:8]), binary.BigEndian.Uint64(s[8:]))
}

// NextKey gives a random tensor the key that its elements are hashed from.
func (e *Engine) NextKey() int64 {
	e.mu.Lock()
	defer e.mu.Unlock()
	return int64(e.random.Uint64())
}
