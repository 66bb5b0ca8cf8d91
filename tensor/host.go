package tensor

import (
	"gokernel/internal/compute/engine"
	"gokernel/internal/compute/tape"
)

// CPU returns a copy in host memory, which takes no room on the device and survives %reset_gpu.
// Operations on host copies run on the CPU.
//
//gokernel:eager
func (t *Tensor) CPU() *Tensor { return t.on("CPU", true) }

// GPU brings a host copy back to the device. A tensor that is there already is returned as it is.
//
//gokernel:eager
func (t *Tensor) GPU() *Tensor { return t.on("GPU", false) }

func (t *Tensor) on(name string, host bool) *Tensor {
	v := t.value(name)
	if v.OnHost() == host {
		return t
	}
	return wrap(moved(v))
}

// move copies between the host and the device.
type move struct{ tape.Linear }

func moved(v *engine.Value) *engine.Value { return tape.Record(move{}, must(engine.Move(v)), v) }

func (move) Redo(inputs []*engine.Value) *engine.Value { return moved(inputs[0]) }

func (move) Adjoint(_ int, g *engine.Value, _ tape.Kept) *engine.Value { return moved(g) }
