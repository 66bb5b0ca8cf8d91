package tensor

import (
	"slices"

	"gokernel/internal/compute/engine"
	"gokernel/internal/compute/planner"
	"gokernel/internal/dtype"
)

// GridSample reads an image at the points of a grid, as PyTorch's grid_sample does. An image of N×C×H×W and a grid
// of N×h×w×2 give N×C×h×w, and either N may be 1. A point is (x, y), where x runs from −1 to 1 along the last axis.
// Volumes and lines work likewise, with points of 3 or 1 coordinates. A plain H×W image takes a grid of any shape
// that ends in 2, and the result has the rest of that shape.
//
// Interpolation is linear, with zeros outside the image. The options are Nearest, AlignCorners, PadReplicate
// (PyTorch's "border") and PadReflect, which mirrors about −1 and 1. Integers give Float32 unless it is Nearest.
//
// A grid that is stacked from formulas, or comes from AffineGrid, takes no memory unless a variable keeps it.
func (t *Tensor) GridSample(grid *Tensor, options ...SampleOption) *Tensor {
	const name = "GridSample"
	image, points := t.value(name), grid.value(name)
	s := sampling{sampleSettings: checkedSampling(name, options)}
	if s.antialias || !slices.Contains([]PadMode{PadZero, PadReplicate, PadReflect}, s.padding) {
		panic(misuse(name, "the options are Nearest, AlignCorners, PadZero, PadReplicate and PadReflect"))
	}
	checkSameDevice(name, image, points)
	if points.Type().Kind() != dtype.Float {
		panic(misuse(name, "the grid must be real floats from −1 to 1, not %s", describe(points)))
	}
	from, to, result := sampledShapes(name, image, points)
	return Scope(func() *Tensor {
		if !s.nearest {
			image = converted(image, image.Type().Inexact())
		}
		if engine.Elements(result) == 0 {
			return wrap(integer(0).spread(image.OnHost(), image.Type(), result))
		}
		s.from = from
		return wrap(reshaped(s.Redo([]*engine.Value{reshaped(image, from), reshaped(points, to)}), result))
	})
}

// sampledShapes gives the shapes that a sampling takes an image and a grid in, and that of the user's result.
func sampledShapes(name string, image, grid *engine.Value) (from, to, result []int) {
	from, to = image.Shape(), grid.Shape()
	if len(to) == 0 || to[len(to)-1] < 1 || to[len(to)-1] > 3 {
		panic(misuse(name, "the last axis of the grid %s must have the 1, 2 or 3 coordinates of a point", describe(grid)))
	}
	rank, points := to[len(to)-1], to[:len(to)-1]
	switch {
	case len(from) == rank:
		result, from, to = points, slices.Concat([]int{1, 1}, from), slices.Concat([]int{1}, to)
		if len(points) == 0 {
			to = []int{1, 1, rank}
		}
	case len(from) != rank+2 || len(to) != rank+2:
		panic(misuse(name, "points of %d coordinates need an image of %d axes, or an image and a grid of %d each, with the batch first; got %s and %s",
			rank, rank, rank+2, describe(image), describe(grid)))
	default:
		batch, ok := broadcastShape(from[:1], to[:1])
		if !ok {
			panic(misuse(name, "the image %s and the grid %s have different batches, and neither is 1", describe(image), describe(grid)))
		}
		result = slices.Concat(batch, from[1:2], points[1:])
	}
	if image.Len() == 0 && engine.Elements(result) > 0 {
		panic(misuse(name, "%s has nothing to interpolate", describe(image)))
	}
	return from, to, checkedShape(name, result)
}

// AffineGrid returns the grid on which GridSample applies affine maps, as PyTorch's affine_grid does. Each map takes a point of
// the result to the point that is read for it. Maps of N×2×3 and the result's shape N×C×H×W give N×H×W×2, and N×3×4 is for volumes.
// The shape may leave out N and C. One map of 2×3 gives H×W×2, for a plain image. The only option is AlignCorners.
func AffineGrid(theta *Tensor, shape []int, options ...SampleOption) *Tensor {
	const name = "AffineGrid"
	v, s := theta.value(name), checkedSampling(name, options)
	if s != (sampleSettings{alignCorners: s.alignCorners}) {
		panic(misuse(name, "the only option is AlignCorners; the others are for GridSample"))
	}
	batch, rank := checkedMaps(name, v)
	if len(batch) == 1 && len(shape) == rank+2 && shape[0] == batch[0] {
		shape = shape[2:]
	}
	if len(shape) != rank {
		panic(misuse(name, "the shape %v must be the %d lengths that the maps %s act on, perhaps after their batch and the channels", shape, rank, describe(v)))
	}
	shape = slices.Concat(batch, shape)
	checkShape(name, append(slices.Clip(shape), rank))
	return Scope(func() *Tensor {
		maps := reshaped(converted(v, v.Type().Inexact()), append(slices.Clone(batch), rank*(rank+1)))
		entry := func(row, i int) *Tensor { // one view, since a kernel pays for each
			axes := unchangedAxes(maps)
			axes[len(batch)] = planner.Axis{From: planner.Fixed, Start: row*(rank+1) + i}
			return wrap(viewed(maps, shape, axes))
		}
		coordinates := make([]*Tensor, rank)
		for row := range coordinates {
			coordinates[row] = entry(row, rank)
		}
		for i := range rank {
			axis := len(shape) - 1 - i
			along := s.centres(v.OnHost(), shape[axis], DType(maps.Type())).Reshape(column(shape[axis:], 1)...).Broadcast(shape...)
			for row, sum := range coordinates {
				coordinates[row] = sum.Add(entry(row, i).Mul(along))
			}
		}
		return Stack(-1, coordinates...)
	})
}

func checkedMaps(name string, theta *engine.Value) (batch []int, rank int) {
	shape := theta.Shape()
	if n := len(shape); (n == 2 || n == 3) && shape[n-2] >= 1 && shape[n-2] <= 3 && shape[n-1] == shape[n-2]+1 && theta.Type().Kind() != dtype.Complex {
		return shape[:n-2], shape[n-2]
	}
	panic(misuse(name, "the maps must be real, of N×2×3 or N×3×4, or one of them without N; got %s", describe(theta)))
}

// centres gives the coordinates of an axis's pixels.
func (s sampleSettings) centres(host bool, length int, d DType) *Tensor {
	span := length
	if s.alignCorners {
		span = max(length-1, 1)
	}
	return positions(host, length).To(d).Sub(float64(length-1) / 2).Mul(2 / float64(span))
}
