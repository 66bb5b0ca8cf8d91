package tensor

import (
	"math"
	"slices"

	"gokernel/internal/compute/engine"
	"gokernel/internal/compute/planner"
	"gokernel/internal/dtype"
)

// Arange returns evenly spaced numbers that end before stop. It takes a stop; a start and a stop; or
// a start, a stop and a step. The result is Int64 if they are all Go integers, and Float32 otherwise.
func Arange(bounds ...any) *Tensor {
	if slices.ContainsFunc(bounds, func(bound any) bool { return fillValue("Arange", bound).dtype > dtype.Int64 }) {
		return Float32.Arange(bounds...)
	}
	return Int64.Arange(bounds...)
}

// Linspace returns n evenly spaced Float32 numbers, the first of them start and the last stop.
func Linspace(start, stop float64, n int) *Tensor { return Float32.Linspace(start, stop, n) }

// Eye returns a Float32 identity matrix, which is square unless a number of columns is given.
func Eye(rows int, columns ...int) *Tensor { return Float32.Eye(rows, columns...) }

// Arange returns evenly spaced numbers that end before stop. It takes a stop; a start and a stop; or a start, a stop and a step.
func (d DType) Arange(bounds ...any) *Tensor {
	const name = "Arange"
	if len(bounds) == 1 {
		bounds = []any{0, bounds[0]}
	}
	if len(bounds) == 2 {
		bounds = []any{bounds[0], bounds[1], 1}
	}
	if len(bounds) != 3 {
		panic(misuse(name, "it takes one, two or three numbers, not %d", len(bounds)))
	}
	start, stop, step := fillValue(name, bounds[0]), fillValue(name, bounds[1]), fillValue(name, bounds[2])
	kind, distance := max(start.dtype, stop.dtype, step.dtype).Kind(), real(stop.inexact-start.inexact)
	if kind < dtype.Float && math.Abs(distance) < maxElements { // exact beyond 2^53 too
		distance = float64(stop.integer - start.integer)
	}
	count := math.Ceil(distance / real(step.inexact))
	if kind == dtype.Complex || step.inexact == 0 || !(count <= maxElements) {
		panic(misuse(name, "cannot count from %v to %v in steps of %v", bounds...))
	}
	steps := positions(false, int(max(count, 0)))
	if kind == dtype.Float {
		steps = steps.To(Float64)
	}
	return wrap(converted(&steps.Mul(bounds[2]).Add(bounds[0]).v, d.checked(name)))
}

// Linspace returns n evenly spaced numbers, the first of them start and the last stop.
func (d DType) Linspace(start, stop float64, n int) *Tensor {
	const name = "Linspace"
	steps := positions(false, checkedShape(name, []int{n})...)
	spaced := steps.To(Float64).Mul((stop - start) / float64(max(n-1, 1))).Add(start)
	return wrap(converted(&Where(steps.Equal(max(n-1, 1)), stop, spaced).v, d.checked(name)))
}

// Eye returns an identity matrix, which is square unless a number of columns is given.
func (d DType) Eye(rows int, columns ...int) *Tensor {
	shape := checkedShape("Eye", []int{rows, optional("Eye", "number of columns", columns, rows)})
	return wrap(converted(identity(false, shape[0], shape[1]), d.checked("Eye")))
}

// identity is a Bool matrix.
func identity(host bool, rows, columns int) *engine.Value {
	return &positions(host, rows, 1).Equal(positions(host, columns)).v
}

// positions counts 0, 1, 2… through a shape.
func positions(host bool, shape ...int) *Tensor { return wrap(engine.Positions(host, shape)) }

// Meshgrid returns a grid of coordinates for each vector. As in NumPy the first vector, x, runs along the
// columns and the second, y, down the rows; any others follow as further axes.
//
//gokernel:fresh
func Meshgrid(vectors ...*Tensor) []*Tensor { return meshgrid("Meshgrid", vectors, len(vectors) > 1) }

// MeshgridIJ is Meshgrid with vector i along axis i, as in PyTorch.
//
//gokernel:fresh
func MeshgridIJ(vectors ...*Tensor) []*Tensor { return meshgrid("MeshgridIJ", vectors, false) }

func meshgrid(name string, vectors []*Tensor, swapped bool) []*Tensor {
	axisOf := func(i int) int {
		if swapped && i < 2 {
			return 1 - i
		}
		return i
	}
	shape, grids := make([]int, len(vectors)), make([]*engine.Value, len(vectors))
	for i, vector := range vectors {
		v := vector.value(name)
		if len(v.Shape()) > 1 {
			panic(misuse(name, "%s is not a vector", describe(v)))
		}
		checkSameDevice(name, &vectors[0].v, v)
		shape[axisOf(i)] = v.Len()
	}
	for i, vector := range vectors {
		grids[i] = viewed(reshaped(&vector.v, []int{vector.Size()}), checkedShape(name, shape), []planner.Axis{{From: axisOf(i), Step: 1}})
	}
	return returned(grids)
}
