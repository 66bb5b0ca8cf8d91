package shapes

import (
	"gokernel/internal/device"
	"gokernel/internal/units"
)

// defaultSolver is an allowance: cuSOLVER's handle has one of cuBLAS's inside it.
const defaultSolver = defaultBLAS + 32*units.MiB

// Factorise has a default work area of twice its matrices.
func (b *Backend) Factorise(spec device.Factorisation) (step device.Step, err error) {
	if b.gpu != nil {
		b.actual.With(func(device.Backend) { err = b.gpu.FindSolver() })
	}
	if err != nil {
		return step, err
	}
	bytes := int64(spec.Cost().Bytes)
	return b.ask(spec, call{library: "cuSOLVER", state: defaultSolver, work: bytes, arrays: bytes})
}
