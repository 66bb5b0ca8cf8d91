package tensor

import (
	"gokernel/internal/dtype"
	"gokernel/internal/engine"
)

// CPU returns a copy in host memory, which takes no room on the device and survives %reset_gpu.
// Operations on host copies run on the CPU.
func (t *Tensor) CPU() *Tensor { return t.on("CPU", true) }

// GPU brings a host copy back to the device. A tensor that is there already is returned as it is.
func (t *Tensor) GPU() *Tensor { return t.on("GPU", false) }

func (t *Tensor) on(name string, host bool) *Tensor {
	v := t.value(name)
	if v.OnHost() == host {
		return t
	}
	return wrap(must(engine.Move(v)))
}

// Item returns the only element of a real tensor. It waits for the device.
func (t *Tensor) Item() float64 {
	v := t.value("Item")
	if v.Len() != 1 {
		panic(misuse("Item", "%s has %d elements, not one; reduce it first, or use Float64s", describe(v), v.Len()))
	}
	return floats("Item", v)[0]
}

// Float64s returns the elements of a real tensor in row-major order. It waits for the device.
func (t *Tensor) Float64s() []float64 { return floats("Float64s", t.value("Float64s")) }

// floats converts on the host, which needs no kernel and no room on the device.
func floats(name string, v *engine.Value) []float64 {
	switch v.Type() {
	case dtype.Bool, dtype.Uint8:
		return widened[uint8](v)
	case dtype.Int16:
		return widened[int16](v)
	case dtype.Uint16:
		return widened[uint16](v)
	case dtype.Int32:
		return widened[int32](v)
	case dtype.Int64:
		return widened[int64](v)
	case dtype.Float32:
		return widened[float32](v)
	case dtype.Float64:
		return must(engine.Download[float64](v))
	}
	panic(misuse(name, "%s is not real; take Real(), Imag() or Abs() first", describe(v)))
}

func widened[T uint8 | int16 | uint16 | int32 | int64 | float32](v *engine.Value) []float64 {
	if err := engine.CheckHeapRoom(8 * int64(v.Len())); err != nil {
		panic(err)
	}
	elements := must(engine.Download[T](v))
	floats := make([]float64, len(elements))
	for i, x := range elements {
		floats[i] = float64(x)
	}
	return floats
}
