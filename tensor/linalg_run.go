package tensor

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"sync/atomic"

	"gokernel/internal/compute/engine"
	"gokernel/internal/device"
	"gokernel/internal/device/cuda"
	"gokernel/internal/device/linalg"
	"gokernel/internal/dtype"
)

// This file decides where a factorisation runs, and in what precision. Nothing in it is recorded on a tape.

// specFor describes a method on matrices of one type, and perhaps their right-hand sides.
func specFor(method device.Method, inputs ...*engine.Value) device.Factorisation {
	batch, m, n := splitMatrix(inputs[0].Shape())
	spec := device.Factorisation{Method: method, Type: inputs[0].Type(), Batch: engine.Elements(batch), M: m[0], N: n[0]}
	if len(inputs) > 1 {
		spec.Sides = inputs[1].Shape()[len(batch)+1]
	}
	return spec
}

// factorise gives the results, or the number of a matrix that has none. What the device cannot settle in single precision it
// tries in double, and what it still cannot goes to the host. So every device refuses the same matrices, but for rounding.
func factorise(spec device.Factorisation, inputs ...*engine.Value) (results []*engine.Value, broken *device.Breakdown) {
	batch, _, _ := splitMatrix(inputs[0].Shape())
	if slices.ContainsFunc(inputs, func(v *engine.Value) bool { return v.Len() == 0 }) {
		for _, factor := range spec.Factors() {
			results = append(results, integer(0).spread(inputs[0].OnHost(), factor.Type, slices.Concat(batch, factor.Shape)))
		}
		return results, nil
	}
	results, err := factoriseOnDevice(spec, batch, inputs)
	_, broke := errors.AsType[device.Breakdown](err)
	// Lstsq's tolerance is far above rounding, so more digits would only confirm its verdict.
	if spec.Type != spec.Type.Wide() && (broke && spec.Method != device.Lstsq || errors.Is(err, device.ErrImprecise)) {
		results, err = factoriseWide(spec, batch, inputs)
	}
	if errors.Is(err, device.ErrHostOnly) || errors.Is(err, device.ErrImprecise) {
		noteMissingLibrary(err)
		results, err = factoriseOnHost(spec, batch, inputs)
	}
	if matrix, broke := errors.AsType[device.Breakdown](err); broke {
		return nil, &matrix
	}
	return must(results, err), nil
}

func factoriseOnDevice(spec device.Factorisation, batch []int, inputs []*engine.Value) ([]*engine.Value, error) {
	if spec.Method != device.SVD || spec.Batch == 1 || spec.M <= cuda.JacobiLimit || spec.N > cuda.JacobiLimit {
		return engine.Factorise(spec, batch, inputs...)
	}
	// cuSOLVER would take such thin matrices one at a time, but takes all their triangles at once.
	qr, err := engine.Factorise(specFor(device.QR, inputs...), batch, inputs...)
	if err != nil {
		return nil, err
	}
	factors, err := engine.Factorise(specFor(device.SVD, qr[1]), batch, qr[1])
	if err == nil {
		factors[0] = engine.Call(device.MatMul{Type: spec.Type, Batch: spec.Batch, M: spec.M, K: spec.N, N: spec.N}, qr[0].Shape(), qr[0], factors[0])
	}
	return factors, err
}

func factoriseWide(spec device.Factorisation, batch []int, inputs []*engine.Value) ([]*engine.Value, error) {
	factors := spec.Factors()
	spec.Type = spec.Type.Wide()
	var wide []*engine.Value
	for _, input := range inputs {
		wide = append(wide, engine.Convert(input, spec.Type))
	}
	results, err := factoriseOnDevice(spec, batch, wide)
	for i, result := range results {
		results[i] = engine.Convert(result, factors[i].Type)
	}
	return results, err
}

func factoriseOnHost(spec device.Factorisation, batch []int, inputs []*engine.Value) ([]*engine.Value, error) {
	call := engine.HostCall{Items: spec.Batch, Flops: 4 * spec.Flops(), Run: func(i int, in, out [][]byte) error {
		return linalg.Factorise(spec, i, in, out)
	}}
	for _, factor := range spec.Factors() {
		call.Results = append(call.Results, engine.Array{Type: factor.Type, Shape: slices.Concat(batch, factor.Shape)})
	}
	return engine.CallHost(call, inputs...)
}

var notedMissingLibrary engine.Local[atomic.Bool]

func noteMissingLibrary(err error) {
	missing, ok := errors.AsType[*device.NoLibraryError](err)
	if ok && !notedMissingLibrary.Get(func(copied, original *atomic.Bool) { copied.Store(original.Load()) }).Swap(true) {
		fmt.Fprintf(os.Stderr, "Note: factorisations run on the host, which is slow for large matrices. %v\n", missing)
	}
}

// refusal is the error for a matrix that broke down.
func refusal(op string, spec device.Factorisation, matrix device.Breakdown, fault string) *Error {
	if spec.Batch > 1 {
		return misuse(op, "the matrix %s (number %d of the %d in its batch, from 0)", fault, int(matrix), spec.Batch)
	}
	return misuse(op, "the matrix %s", fault)
}

// packed has the elements of all the parts in one vector.
func packed(d dtype.DType, parts []*engine.Value) *engine.Value {
	spec := device.Paste{Type: d}
	for _, part := range parts {
		spec.Length += part.Len()
	}
	inputs, start := slices.Clone(parts), 0
	for i, part := range parts {
		if part.Type() != d {
			inputs[i] = engine.Convert(part, d)
		}
		box, _ := device.BoxIn([]int{spec.Length}, []int{start}, []int{part.Len()}, d.Size()) // it has no stride
		spec.Boxes, start = append(spec.Boxes, box), start+part.Len()
	}
	return engine.Call(spec, []int{spec.Length}, inputs...)
}
