package engine

import (
	"context"
	"math"
	"slices"
	"time"
	"unsafe"

	"gokernel/internal/dtype"
	"gokernel/internal/memory"
	"gokernel/internal/memory/alloc"
)

// A writer fills new memory on a device.
type writer func(ctx context.Context, to *deviceState, address alloc.Address) error

// copyPrice takes a byte a nanosecond, since new host memory has to be mapped too.
func copyPrice(bytes int64) time.Duration { return time.Duration(bytes) }

// Upload makes a computed value from row-major bytes, on the device or as a host copy.
func Upload(host bool, d dtype.DType, shape []int, data []byte) (*Value, error) {
	p, v := currentPool(), &Value{host: host, dtype: d, shape: shape}
	return v, p.do(func() error {
		p.engine.collectIfDue()
		write := func(ctx context.Context, to *deviceState, address alloc.Address) error {
			return to.Upload(ctx, address, data)
		}
		return p.complete(v, func() (*storage, writer, error) { return nil, write, nil })
	})
}

// Move copies a value from the device to the host, or the other way.
func Move(v *Value) (*Value, error) {
	p, moved := currentPool(), &Value{host: !v.host, dtype: v.dtype, shape: v.shape}
	return moved, p.do(func() error {
		v := p.engine.own(v)
		if _, err := p.engine.mainDevice(); err != nil {
			return err
		}
		if err := p.ready(v); err != nil {
			return err
		}
		p.engine.collectIfDue()
		if err := p.ready(v); err != nil { // again, since the engine may have been unlocked
			return err
		}
		return p.complete(moved, func() (*storage, writer, error) { return v.storage, v.storage.copier(v.bytes()), v.err })
	})
}

// copier copies between the main device and host memory, or within host memory.
func (s *storage) copier(bytes int64) writer {
	return func(ctx context.Context, to *deviceState, address alloc.Address) error {
		if to.heap.Location() == memory.OnDevice {
			return to.Upload(ctx, address, hostBytes(s.block.Address, bytes))
		}
		return s.device.Download(ctx, hostBytes(address, bytes), s.block.Address)
	}
}

// A copySource is asked for bytes when they are about to be copied, since they may move while a job waits to start.
// Its storage, which may be nil, is then pinned.
type copySource func() (*storage, writer, error)

// complete finishes a new value whose elements are copied from somewhere.
func (p *Pool) complete(v *Value, source copySource) error {
	e, interrupt := p.engine, p.context()
	if !v.host {
		if _, err := e.mainDevice(); err != nil {
			return err
		}
	}
	p.adopt(v)
	if v.Len() == 0 {
		return nil
	}
	attempt := func(evicts bool) error {
		if err := e.admit(interrupt); err != nil {
			return err
		}
		from, write, err := source()
		if err != nil {
			return err
		}
		res := reservation{interrupt: interrupt, evicts: evicts, need: v.bytes()}
		return e.fill(res, v, from, write, func(b memory.Block) { v.device().give(v, b) })
	}
	var err error
	if v.host {
		err = attempt(false)
	} else {
		err = e.spilling(interrupt, attempt)
	}
	if err != nil {
		e.retryUnbounded(err, v.origin, func() { err = attempt(false) })
	}
	if err != nil {
		v.fail(err)
	}
	return err
}

// fill is the job that writes v's elements to new memory on its device. Keep takes that, unless v has changed meanwhile.
func (e *Engine) fill(res reservation, v *Value, from *storage, write writer, keep func(memory.Block)) error {
	d, label, old := v.device(), v.label(), v.storage
	var b memory.Block
	from.pin()
	return e.perform(res.interrupt, &task{
		run: func(ctx context.Context) (err error) {
			b, err = d.filled(ctx, res, v.bytes(), label, write)
			return err
		},
		done: func(err error) {
			if err == nil && v.err == nil && v.storage == old { // two goroutines may bring back one parked value
				keep(b)
			} else {
				d.free(b)
			}
			from.unpin()
		},
	}, copyPrice(v.bytes()))
}

// filled is called without the lock. In an estimate it only allocates.
func (d *deviceState) filled(ctx context.Context, res reservation, bytes int64, label memory.Label, write writer) (memory.Block, error) {
	e := d.engine
	b, err := res.allocate(d, bytes, label)
	if err == nil && write != nil && e.fork == nil {
		err = e.trace.Load().copy(label.Origin, d.heap.Location(), bytes, func() error { return write(ctx, d, b.Address) })
	}
	if err != nil {
		d.free(b)
		return memory.Block{}, err
	}
	return b, nil
}

// Download returns a value's elements on Go's heap. T must have the size of one element, or be byte.
// In an estimate they are NaN, or zero for a type that has none.
func Download[T any](v *Value) (elements []T, err error) {
	if err := Compute(v); err != nil {
		return nil, err
	}
	if err := memory.CheckHeapRoom(v.bytes()); err != nil {
		return nil, err
	}
	var element T
	elements = make([]T, v.bytes()/int64(unsafe.Sizeof(element)))
	return elements, currentPool().read(v, unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(elements))), v.bytes()), 0)
}

// A Real is a Go type that real elements are read as.
type Real interface {
	uint8 | int16 | uint16 | int32 | int64 | int | float32 | float64
}

// DownloadAs is Download, converted on the host, which needs no kernel and no room on the device.
// In an estimate a float is NaN even if it comes from an integer.
func DownloadAs[From, To Real](v *Value) ([]To, error) {
	elements, err := Download[From](v)
	if same, ok := any(elements).([]To); ok || err != nil {
		return same, err
	}
	if err := memory.CheckHeapRoom(int64(unsafe.Sizeof(To(0))) * int64(v.Len())); err != nil {
		return nil, err
	}
	if half := 0.5; To(half) != 0 && Current().fork != nil {
		return slices.Repeat([]To{To(math.NaN())}, len(elements)), nil
	}
	results := make([]To, len(elements))
	for i, x := range elements {
		results[i] = To(x)
	}
	return results, nil
}

// read fills dst with v's bytes from an offset.
func (p *Pool) read(v *Value, dst []byte, offset int64) error {
	e := p.engine
	return p.do(func() error {
		v := e.own(v)
		if err := p.ready(v); err != nil || len(dst) == 0 {
			return err
		}
		if e.fork != nil {
			e.fork.read(p, v, dst)
			return nil
		}
		from, at, bytes := v.storage, p.here(), int64(len(dst))
		from.pin()
		return e.perform(p.context(), &task{
			run: func(ctx context.Context) error {
				return e.trace.Load().copy(at, memory.OnHost, bytes, func() error {
					return from.device.Download(ctx, dst, from.block.Address+alloc.Address(offset))
				})
			},
			done: func(error) { from.unpin() },
		}, copyPrice(bytes))
	})
}

func hostBytes(address alloc.Address, n int64) []byte {
	return unsafe.Slice((*byte)(unsafe.Add(nil, address)), n)
}
