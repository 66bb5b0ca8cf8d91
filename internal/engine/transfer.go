package engine

import (
	"unsafe"

	"gokernel/internal/alloc"
	"gokernel/internal/dtype"
	"gokernel/internal/hostmem"
	"gokernel/internal/units"
)

// Upload makes a computed value on the device from row-major bytes.
func Upload(d dtype.DType, shape []int, data []byte) (*Value, error) {
	mu.Lock()
	defer mu.Unlock()
	return filled(&Value{dtype: d, shape: shape}, func(target *device, address alloc.Address) error {
		return target.backend.Upload(address, data)
	})
}

// Move copies a value from the device to the host, or the other way.
func Move(v *Value) (*Value, error) {
	mu.Lock()
	defer mu.Unlock()
	if err := v.ensureComputed(); err != nil {
		return nil, err
	}
	return filled(&Value{host: !v.host, dtype: v.dtype, shape: v.shape}, func(target *device, address alloc.Address) error {
		if v.host {
			return target.backend.Upload(address, hostBytes(v.storage.block.Address, v.bytes()))
		}
		return v.device().backend.Download(hostBytes(address, v.bytes()), v.storage.block.Address)
	})
}

// Download returns a value's elements on Go's heap. T must have the size of one element, or be byte.
func Download[T any](v *Value) ([]T, error) {
	mu.Lock()
	defer mu.Unlock()
	if err := v.ensureComputed(); err != nil {
		return nil, err
	}
	if v.storage == nil {
		return []T{}, nil
	}
	if err := CheckHeapRoom(v.bytes()); err != nil {
		return nil, err
	}
	var element T
	elements := make([]T, v.bytes()/int64(unsafe.Sizeof(element)))
	bytes := unsafe.Slice((*byte)(unsafe.Pointer(&elements[0])), v.bytes())
	return elements, v.device().backend.Download(bytes, v.storage.block.Address)
}

// CheckHeapRoom returns an *OutOfMemoryError for a size that Go's heap could only take by killing the process.
func CheckHeapRoom(bytes int64) error {
	const notWorthAsking = 16 * units.MiB
	if bytes < notWorthAsking || hostmem.HasRoom(bytes) {
		return nil
	}
	_, free := hostmem.Read()
	return &OutOfMemoryError{Device: hostDevice.name, Requested: bytes, Free: free}
}

func (v *Value) ensureComputed() error {
	if v.err != nil {
		return v.err
	}
	return flush(v)
}

// filled completes a new value whose elements come from outside the engine.
func filled(v *Value, fill func(*device, alloc.Address) error) (*Value, error) {
	d, err := deviceFor(v.host)
	if err != nil {
		return nil, err
	}
	if v.Len() > 0 {
		d.collectIfGrown()
		block, err := d.allocate(v.bytes())
		if err != nil {
			return nil, err
		}
		if err := fill(d, block.Address); err != nil {
			d.allocator.Free(block)
			return nil, err
		}
		d.give(v, block)
	}
	adopt(v)
	return v, nil
}

func hostBytes(address alloc.Address, n int64) []byte {
	return unsafe.Slice((*byte)(unsafe.Add(nil, address)), n)
}
