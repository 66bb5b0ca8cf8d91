package engine

import (
	"time"
	"unsafe"

	"gokernel/internal/dtype"
	"gokernel/internal/memory/alloc"
	"gokernel/internal/memory/hostmem"
)

// Upload makes a computed value on the device from row-major bytes.
func Upload(d dtype.DType, shape []int, data []byte) (*Value, error) {
	return UploadTo(false, d, shape, data)
}

// UploadTo is Upload, to the device or as a host copy.
func UploadTo(host bool, d dtype.DType, shape []int, data []byte) (*Value, error) {
	mu.Lock()
	defer mu.Unlock()
	v := &Value{host: host, dtype: d, shape: shape}
	return v, v.fill(func(target *device, address alloc.Address) error { return target.backend.Upload(address, data) })
}

// Move copies a value from the device to the host, or the other way.
func Move(v *Value) (*Value, error) {
	mu.Lock()
	defer mu.Unlock()
	if err := v.ensureComputed(); err != nil {
		return nil, err
	}
	moved := &Value{host: !v.host, dtype: v.dtype, shape: v.shape}
	return moved, moved.fill(v.copyTo)
}

// copyTo copies v's elements between the main device and host memory, or within host memory.
func (v *Value) copyTo(target *device, address alloc.Address) error {
	from := v.storage
	if target.memory == OnDevice {
		return target.backend.Upload(address, hostBytes(from.block.Address, v.bytes()))
	}
	return from.device.backend.Download(hostBytes(address, v.bytes()), from.block.Address)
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
	if staged != nil {
		staged.read(v, bytes)
		return elements, nil
	}
	return elements, v.storage.device.backend.Download(bytes, v.storage.block.Address)
}

// CheckHeapRoom returns an *OutOfMemoryError for a size that Go's heap could only take by killing the process.
func CheckHeapRoom(bytes int64) error {
	if hostmem.HasRoom(bytes) {
		return nil
	}
	_, free := hostmem.Read()
	return &OutOfMemoryError{Device: "host", OnHost: true, Requested: bytes, Free: free}
}

func (v *Value) ensureComputed() error {
	if v.remember(); v.err != nil {
		return v.err
	}
	return flush(v)
}

// fill completes a new value whose elements are copied from somewhere.
func (v *Value) fill(write func(*device, alloc.Address) error) error {
	d, err := deviceFor(v.host)
	if err != nil {
		return err
	}
	if adopt(v); v.Len() == 0 {
		return nil
	}
	d.collectIfGrown()
	b, err := d.filledBlock(v, write)
	if err != nil {
		v.fail(err)
		return err
	}
	d.give(v, b)
	return nil
}

func (d *device) filledBlock(v *Value, write func(*device, alloc.Address) error) (block, error) {
	d.lastUsed = time.Now()
	b, err := d.allocate(v.bytes(), v.origin)
	if err != nil && makeRoom(err, v.origin) {
		b, err = d.allocate(v.bytes(), v.origin)
	}
	if err == nil {
		err = write(d, b.Address)
	}
	if err != nil {
		d.free(b)
		return block{}, err
	}
	return b, nil
}

func hostBytes(address alloc.Address, n int64) []byte {
	return unsafe.Slice((*byte)(unsafe.Add(nil, address)), n)
}
