package engine

import (
	"io"
	"time"

	"github.com/petermattis/goid"

	"gokernel/internal/device/cpu"
	"gokernel/internal/dtype"
	"gokernel/internal/memory/alloc"
)

// Produce makes a computed value on the device from the row-major bytes that write stores. On the
// CPU they are the value's own memory, and otherwise host memory that is given back at once.
// The memory is checked first, and others can use the engine while write runs. Write may end the goroutine.
func Produce(d dtype.DType, shape []int, write func([]byte) error) (*Value, error) {
	if Rehearsing() {
		return Upload(d, shape, nil)
	}
	v := &Value{dtype: d, shape: shape}
	if v.Len() == 0 {
		if err := write(nil); err != nil {
			return nil, err
		}
		return Upload(d, shape, nil)
	}
	s, err := stage(v.bytes())
	if err != nil {
		return nil, err
	}
	defer s.discard()
	if err := write(hostBytes(s.block.Address, v.bytes())); err != nil {
		return nil, err
	}
	return v, s.commit(v)
}

// Poller returns the Poll of the calling goroutine's pool, for a job that starts now. It does nothing
// on other goroutines, nor at first: a short job is better finished, and with it the loop's iteration.
func Poller() func() {
	const shortJob = 200 * time.Millisecond
	mu.Lock()
	defer mu.Unlock()
	pool, start := currentPool(), time.Now()
	return func() {
		if goid.Get() == pool.goroutine && time.Since(start) > shortJob {
			pool.Poll()
		}
	}
}

// A staging area is host memory that is being filled, and that no value owns yet.
type staging struct {
	device *device // nil once a value owns the block
	block  block
}

func stage(bytes int64) (*staging, error) {
	mu.Lock()
	defer mu.Unlock()
	d, err := deviceFor(false)
	if err != nil {
		return nil, err
	}
	var origin Origin
	if pool := currentPool(); pool.origin != nil {
		origin = pool.origin()
	}
	d.collectIfGrown()
	d.lastUsed = time.Now()
	b, err := d.allocate(bytes, origin)
	if _, onHost := d.backend.(cpu.Backend); onHost || err != nil {
		return &staging{d, b}, err
	}
	d.free(b) // it fits; to keep it would stop the device from being given back meanwhile
	b, err = parking.allocate(bytes, origin)
	return &staging{parking, b}, err
}

func (s *staging) commit(v *Value) error {
	mu.Lock()
	defer mu.Unlock()
	if s.device != mainDevice {
		return v.fill(func(target *device, address alloc.Address) error {
			return target.backend.Upload(address, hostBytes(s.block.Address, v.bytes()))
		})
	}
	adopt(v)
	s.device.give(v, s.block)
	s.device = nil
	return nil
}

func (s *staging) discard() {
	mu.Lock()
	defer mu.Unlock()
	if s.device != nil {
		s.device.free(s.block)
		s.device.allocator.EmptyCache()
	}
}

// NewReader returns a reader of v's row-major bytes, which takes no memory of its own.
// The first read computes v, and the caller keeps it alive until the last. Each looks for an interrupt.
func NewReader(v *Value) io.Reader { return &reader{v: v, poll: Poller()} }

type reader struct {
	v      *Value
	offset int64
	poll   func()
}

func (r *reader) Read(b []byte) (int, error) {
	r.poll()
	mu.Lock()
	defer mu.Unlock()
	if err := r.v.ensureComputed(); err != nil {
		return 0, err
	}
	if r.offset == r.v.bytes() {
		return 0, io.EOF
	}
	b = b[:min(int64(len(b)), r.v.bytes()-r.offset)]
	from := r.v.storage
	if err := from.device.backend.Download(b, from.block.Address+alloc.Address(r.offset)); err != nil {
		return 0, err
	}
	r.offset += int64(len(b))
	return len(b), nil
}
