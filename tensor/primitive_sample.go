package tensor

import (
	"slices"

	"gokernel/internal/compute/engine"
	"gokernel/internal/compute/tape"
	"gokernel/internal/device/op"
	"gokernel/internal/dtype"
)

// sampling reads an image of batch × channels × space on a grid of batch × points × coordinates.
//
// It is made of gathers and arithmetic, so it fuses. It has adjoints of its own, which work out the cells
// again from the grid: the image's is then one scatter, the grid's one kernel, and neither stores anything between.
type sampling struct {
	sampleSettings
	from []int // the image's shape
}

// A cell is the pixels that each sample reads along one axis. They are always inside the image: where the sample
// is not, its distance from them makes their weights fall to zero. So there are no masks, and one index serves all corners.
type cell struct {
	first    *Tensor // Int64
	distance *Tensor // of the sample from the first
	pixels   int     // 1 or 2
	stride   int

	position *Tensor // in pixels, before the image's edge holds it back
	scale    float64 // pixels for each unit of the grid
	turned   *Tensor // negative where reflection has reversed the axis, or nil
}

// cells finds them along each axis, for the samples as arrange lays them out. It gets the result's shape, without the channels.
func (s sampling) cells(grid *engine.Value, arrange func(*Tensor) *Tensor) []cell {
	rank := len(s.from) - 2
	cells := make([]cell, rank)
	for axis := range cells {
		coordinate := component(grid, rank-1-axis)
		coordinate = reshaped(coordinate, slices.Insert(slices.Clone(grid.Shape()[:len(grid.Shape())-1]), 1, 1))
		cells[axis] = s.cell(arrange(wrap(coordinate)), s.from[2+axis])
		cells[axis].stride = engine.Elements(s.from[3+axis:])
	}
	return cells
}

func (s sampling) cell(coordinate *Tensor, length int) cell {
	c := cell{pixels: min(length, 2), scale: float64(length) / 2}
	if s.alignCorners {
		c.scale = float64(length-1) / 2
	}
	if length > 1<<24 { // where Float32 has no longer every position
		coordinate = coordinate.To(Float64)
	}
	if s.padding == PadReflect {
		c.turned = coordinate.Add(1)
		c.turned = c.turned.Sub(c.turned.Mul(0.25).Round().Mul(4))
		coordinate = c.turned.Abs().Sub(1)
	}
	c.position = coordinate.Mul(c.scale).Add(float64(length-1) / 2)
	at := c.position
	if s.padding != PadZero {
		at = at.Clamp(0, length-1)
	}
	first := at.Floor()
	if s.nearest {
		at = at.Round()
		first, c.pixels = at, 1
	}
	first = first.Clamp(0, length-c.pixels)
	c.first, c.distance = first.To(Int64), at.Sub(first)
	return c
}

// component is one coordinate of a grid, as a last axis of length 1.
func component(grid *engine.Value, i int) *engine.Value {
	last := len(grid.Shape()) - 1
	slice := view{from: grid.Shape(), to: withLengths(grid.Shape(), last, 1), axes: unchangedAxes(grid)}
	slice.axes[last].Start = i
	return tape.Record(slice, engine.Component(grid, i), grid)
}

// offsets locates the first pixel of each cell in the image. The samples have the result's axes, and perhaps more.
func (s sampling) offsets(cells []cell) *Tensor {
	offsets := cells[len(cells)-1].first
	for _, c := range cells[:len(cells)-1] {
		offsets = offsets.Add(c.first.Mul(c.stride))
	}
	if s.from[0]*s.from[1] == 1 {
		return offsets
	}
	planes := positions(offsets.v.OnHost(), slices.Concat(s.from[:2], column(offsets.v.Shape()[2:], 0))...)
	return offsets.Add(planes.Mul(engine.Elements(s.from[2:])))
}

// blended sums the corners of the cells, each times its weights along all axes.
func blended(image *engine.Value, offsets *Tensor, cells []cell, weight func(axis int, distance *Tensor) *Tensor) *Tensor {
	weights := make([][2]*Tensor, len(cells))
	for axis, c := range cells {
		weights[axis] = [2]*Tensor{weight(axis, c.distance), weight(axis, c.distance.Sub(1))}
	}
	var sum func(axis int, offsets *Tensor) *Tensor
	sum = func(axis int, offsets *Tensor) *Tensor {
		if axis == len(cells) {
			return wrap(gathered(image, &offsets.v))
		}
		total := weighted(weights[axis][0], sum(axis+1, offsets))
		if cells[axis].pixels == 2 {
			total = total.Add(weighted(weights[axis][1], sum(axis+1, offsets.Add(cells[axis].stride))))
		}
		return total
	}
	return sum(0, offsets)
}

// weighted is zero where the weight is, so a NaN on the image's edge does not spread to all that is outside.
func weighted(weight, x *Tensor) *Tensor {
	if x.v.Type().Kind() < dtype.Float {
		return Where(weight.Equal(1), x, ZerosLike(x))
	}
	return elementwise(op.ChainMul, weight.To(x.DType()), x)
}

func tent(_ int, distance *Tensor) *Tensor { return elementwise(op.Tent, distance) }

func (s sampling) Redo(inputs []*engine.Value) *engine.Value {
	image, grid := inputs[0], inputs[1]
	shape := slices.Concat([]int{max(s.from[0], grid.Shape()[0]), s.from[1]}, grid.Shape()[1:len(grid.Shape())-1])
	var samples *Tensor
	tape.Unrecorded(func() {
		samples = Scope(func() *Tensor {
			cells := s.cells(grid, func(coordinate *Tensor) *Tensor { return coordinate.Broadcast(shape...) })
			return blended(image, s.offsets(cells), cells, tent)
		})
	})
	return tape.Record(s, &samples.v, image, grid)
}

func (s sampling) Reads(input int) (tape.Set, bool) {
	if input == 0 {
		return tape.Input(1), true
	}
	return tape.Input(0) | tape.Input(1), !s.nearest
}

func (s sampling) Adjoint(input int, g *engine.Value, kept tape.Kept) *engine.Value {
	return &Scope(func() *Tensor {
		if input == 0 {
			return s.splatted(wrap(g), kept.Inputs[1])
		}
		return s.slopes(wrap(g), kept.Inputs[0], kept.Inputs[1])
	}).v
}

// splatted adds each sample to the corners of its cell. They are an axis before the last, so that
// neighbouring elements go to neighbouring pixels, and each row of g is read again while it is in the cache.
func (s sampling) splatted(g *Tensor, grid *engine.Value) *Tensor {
	corners := 1
	for _, length := range s.from[2:] {
		if length > 1 && !s.nearest {
			corners *= 2
		}
	}
	shape := slices.Insert(g.Shape(), g.NDim()-1, corners)
	arrange := func(t *Tensor) *Tensor { return t.Unsqueeze(-2).Broadcast(shape...) }
	cells := s.cells(grid, arrange)
	shares, corner := arrange(g), positions(g.v.OnHost(), corners, 1)
	shifts := ZerosLike(corner)
	for axis, c := range cells {
		distance := c.distance
		if c.pixels == 2 {
			corners /= 2
			step := tabulated(corner.FloorDiv(corners).To(distance.DType()).Mod(2))
			distance, shifts = distance.Sub(step), shifts.Add(step.To(Int64).Mul(c.stride))
		}
		shares = weighted(tent(axis, distance), shares)
	}
	offsets := s.offsets(cells).Add(tabulated(shifts))
	return wrap(gathering{s.from}.Adjoint(0, &shares.v, tape.Kept{Inputs: []*engine.Value{nil, &offsets.v}}))
}

// tabulated has a small array's last arithmetic stored, so that a large kernel only looks it up.
func tabulated(t *Tensor) *Tensor {
	engine.ComputeOnce(&t.v)
	return t
}

// slopes gives the grid's gradient. Each of its coordinates blends the same corners, with the tent's slope along its own axis.
func (s sampling) slopes(g *Tensor, image, grid *engine.Value) *Tensor {
	rank := len(s.from) - 2
	shape := append(g.Shape(), rank)
	arrange := func(t *Tensor) *Tensor { return t.Unsqueeze(-1).Broadcast(shape...) }
	cells, coordinate := s.cells(grid, arrange), positions(g.v.OnHost(), rank).Broadcast(shape...)
	isOwn := func(axis int) *Tensor { return coordinate.Equal(rank - 1 - axis) }
	slopes := blended(image, s.offsets(cells), cells, func(axis int, distance *Tensor) *Tensor {
		return Where(isOwn(axis), elementwise(op.TentSlope, distance), tent(axis, distance))
	})
	speed := s.speed(cells[0], s.from[2])
	for axis := 1; axis < rank; axis++ {
		speed = Where(isOwn(axis), s.speed(cells[axis], s.from[2+axis]), speed)
	}
	terms := elementwise(op.ChainMul, arrange(g), slopes.Conj()).Real()
	terms = elementwise(op.ChainMul, speed, terms).To(DType(grid.Type()))
	if terms.Size() > grid.Len() {
		shared := []int{1}
		if grid.Shape()[0] < shape[0] {
			shared = []int{0, 1}
		}
		terms = terms.Sum(shared...)
	}
	return terms.Reshape(grid.Shape()...)
}

// speed is the derivative of a sample's position by its coordinate. As in PyTorch, it is zero on an edge that holds it back.
func (s sampling) speed(c cell, length int) *Tensor {
	speed := FullLike(c.position, c.scale)
	if c.turned != nil {
		speed = speed.Mul(c.turned.Sign())
	}
	if s.padding != PadZero {
		speed = Where(c.position.Greater(0).And(c.position.Less(length-1)), speed, 0)
	}
	return speed
}
