package engine

import (
	"gokernel/internal/dtype"
	"gokernel/internal/memory"
)

// Restore makes a value from the row-major bytes that read stores. Unless it is a host copy it is parked,
// so it needs no room on the device. The caller must Release it.
func Restore(host bool, d dtype.DType, shape []int, origin memory.Origin, read func([]byte) error) (*Value, error) {
	e := Current()
	v, home := &Value{engine: e, host: host, dtype: d, shape: shape, origin: origin, serial: lastSerial.Add(1), state: state{uses: 1}}, e.host
	if !host {
		if _, err := e.chosenDevice(); err != nil {
			return nil, err
		}
		home = e.parking
	}
	b, err := home.heap.Allocate(v.bytes(), v.label())
	if err == nil {
		err = read(hostBytes(b.Address, v.bytes()))
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if err != nil {
		home.free(b)
		return nil, err
	}
	if b.Bytes > 0 {
		home.give(v, b)
	}
	return v, nil
}
