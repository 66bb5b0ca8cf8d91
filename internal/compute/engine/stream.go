package engine

import (
	"context"
	"io"

	"gokernel/internal/dtype"
	"gokernel/internal/memory"
)

// Produce makes a computed value on the device from the row-major bytes that write stores. On the
// CPU they are the value's own memory, and otherwise host memory that is given back at once.
// The memory is checked first. Write may end the goroutine, and an estimate does not call it.
func Produce(d dtype.DType, shape []int, write func([]byte) error) (*Value, error) {
	p, v := currentPool(), &Value{dtype: d, shape: shape}
	e := p.engine
	if e.fork != nil {
		return Upload(false, d, shape, nil)
	}
	if v.Len() == 0 {
		if err := write(nil); err != nil {
			return nil, err
		}
		return Upload(false, d, shape, nil)
	}
	staging := &storage{device: e.parking}
	defer e.discard(staging)
	if err := p.do(func() error { return p.stage(staging, v.bytes()) }); err != nil {
		return nil, err
	}
	if err := write(hostBytes(staging.block.Address, v.bytes())); err != nil {
		return nil, err
	}
	return v, p.do(func() error {
		if staging.device != e.main || e.exclusive {
			return p.complete(v, func() (*storage, writer, error) { return staging, staging.copier(v.bytes()), nil })
		}
		p.adopt(v)
		e.main.give(v, staging.block)
		staging.block = memory.Block{}
		return nil
	})
}

// stage gets host memory, which no value owns yet, once it has seen that the main device has as much room.
func (p *Pool) stage(staging *storage, bytes int64) error {
	e, label := p.engine, memory.Label{Origin: p.here()}
	if _, err := e.mainDevice(); err != nil {
		return err
	}
	e.collectIfDue()
	return e.spilling(p.context(), func(evicts bool) error {
		return e.stageWith(reservation{interrupt: p.context(), evicts: evicts, need: bytes}, staging, label)
	})
}

func (e *Engine) stageWith(res reservation, staging *storage, label memory.Label) error {
	if err := e.admit(res.interrupt); err != nil {
		return err
	}
	d, bytes := e.main, res.need
	var b memory.Block
	return e.perform(res.interrupt, &task{
		run: func(ctx context.Context) (err error) {
			b, err = d.filled(ctx, res, bytes, label, nil)
			if err == nil && !d.OnHost {
				d.free(b) // to keep it would stop the device from being given back meanwhile
				d = e.parking
				b, err = d.filled(ctx, res, bytes, label, nil)
			}
			return err
		},
		done: func(err error) {
			if err != nil {
				d.free(b)
				return
			}
			staging.device, staging.block = d, b
		},
	}, copyPrice(bytes))
}

func (e *Engine) discard(staging *storage) {
	e.mu.Lock()
	unused := staging.block.Bytes > 0
	staging.release()
	e.mu.Unlock()
	if unused {
		staging.device.heap.EmptyCache()
	}
}

// Export calls write, which saves the values to a file. An estimate only computes them, and notes the path.
func Export(path string, values []*Value, write func() error) error {
	e := Current()
	if e.fork == nil {
		return write()
	}
	e.fork.noteUnsaved(path)
	for _, v := range values {
		if err := Compute(v); err != nil {
			return err
		}
	}
	return nil
}

// NewReader returns a reader of v's row-major bytes, which takes no memory of its own.
// The first read computes v, and the caller keeps it alive until the last. An interrupt ends any of them.
func NewReader(v *Value) io.Reader { return &reader{v: v} }

type reader struct {
	v      *Value
	offset int64
}

func (r *reader) Read(b []byte) (int, error) {
	b = b[:min(int64(len(b)), r.v.bytes()-r.offset)]
	if err := currentPool().read(r.v, b, r.offset); err != nil {
		return 0, err
	}
	if r.offset == r.v.bytes() {
		return 0, io.EOF
	}
	r.offset += int64(len(b))
	return len(b), nil
}
