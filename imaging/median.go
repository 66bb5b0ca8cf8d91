package imaging

import (
	"slices"

	"gokernel/tensor"
)

// largestNetwork is the most pixels whose median is found by a network. Beyond it the kernels would be slow to compile.
const largestNetwork = 49

// MedianFilter replaces each element by the median of a window around it, as SciPy's median_filter does: the image is continued
// by tensor.PadSymmetric, and of two middle values it takes the greater. It takes one size for all axes, or one for
// each, of which 1 leaves an axis alone. A NaN in a window gives NaN. With over 49 pixels in a window, it waits for the device.
func MedianFilter(x *tensor.Tensor, sizes ...int) *tensor.Tensor {
	const name, largestWindow = "MedianFilter", 1 << 20
	checkGiven(name, x)
	checkReal(name, x)
	sizes = forEachAxis(name, "size", x, sizes)
	count, widths := 1, []int{}
	for _, size := range sizes {
		if size < 1 || size > largestWindow/count {
			panic(misuse(name, "the sizes %v must be positive, and make a window of at most %d pixels", sizes, largestWindow))
		}
		count, widths = count*size, append(widths, size/2, (size-1)/2)
	}
	if count == 1 || x.Size() == 0 {
		return x
	}
	return tensor.Scope(func() *tensor.Tensor {
		padded := x.Pad(tensor.PadSymmetric, widths...)
		if count <= largestNetwork {
			return selected(neighbours(padded, sizes))
		}
		inside := make([]tensor.Index, len(sizes))
		for axis, length := range x.Shape() {
			inside[axis] = tensor.Span(0, length)
		}
		return bisected(windows(padded, sizes)).Reshape(padded.Shape()...).Slice(inside...)
	})
}

// neighbours gives the image shifted to each place in a window.
func neighbours(padded *tensor.Tensor, sizes []int) (shifted []*tensor.Tensor) {
	var shift func(spans []tensor.Index)
	shift = func(spans []tensor.Index) {
		axis := len(spans)
		if axis == len(sizes) {
			shifted = append(shifted, padded.Slice(spans...))
			return
		}
		for i := range sizes[axis] {
			shift(append(spans, tensor.Span(i, i+padded.Shape()[axis]-sizes[axis]+1)))
		}
	}
	shift(nil)
	return shifted
}

// selected gives the middle output of Batcher's sorting network. The exchanges that do not lead to it are never computed.
func selected(values []*tensor.Tensor) *tensor.Tensor {
	return tensor.Scope(func() *tensor.Tensor {
		n := len(values)
		for run := 1; run < n; run *= 2 {
			for gap := run; gap > 0; gap /= 2 {
				for start := gap % run; start+gap < n; start += 2 * gap {
					for i := start; i < min(start+gap, n-gap); i++ {
						if j := i + gap; i/(2*run) == j/(2*run) {
							values[i], values[j] = values[i].Minimum(values[j]), values[i].Maximum(values[j])
						}
					}
				}
			}
		}
		return values[n/2]
	})
}

// windows has a column for each element of an image, with the window that starts there. It takes no
// memory: repeats of an array, read in rows that are a little longer than it, shift by that much in each row.
func windows(image *tensor.Tensor, sizes []int) *tensor.Tensor {
	rows, stride := image.Flatten(), 1
	for axis, size := range slices.Backward(sizes) {
		if n := rows.Size(); size > 1 {
			repeats := rows.Flatten().Broadcast(size+1, n).Flatten().Slice(tensor.Span(0, size*(n+stride)))
			rows = repeats.Reshape(size, n+stride).Slice(tensor.All, tensor.Span(0, n))
		}
		stride *= image.Shape()[axis]
	}
	return rows.Reshape(-1, image.Size())
}

// bisected finds the median of each column by halving the range that it is in. Both ends
// move on to values of the column, so that usually takes a dozen passes, and never more than there are rows.
func bisected(columns *tensor.Tensor) *tensor.Tensor {
	values, rows, settled := columns.Detach(), columns.Shape()[0], false
	ends := repeated(0, rows, tensor.Stack(0, values.Min(0), values.Max(0)), func(_ int, ends *tensor.Tensor) *tensor.Tensor {
		if settled {
			return ends
		}
		ends = tensor.Scope(func() *tensor.Tensor { return narrowed(values, ends) })
		open := ends.Slice(tensor.At(0)).Less(ends.Slice(tensor.At(1))).To(tensor.Float32).Max().Item()
		settled = open != 1 // also in an estimate, where it is NaN
		return ends
	})
	// Picking it from the columns again lets the gradient through.
	median := ends.Slice(tensor.At(1))
	return tensor.Where(values.Greater(median), values.Min(0), columns).Max(0)
}

func narrowed(values, ends *tensor.Tensor) *tensor.Tensor {
	low, high := ends.Slice(tensor.At(0)), ends.Slice(tensor.At(1))
	pivot := inexact(low).Div(2).Add(inexact(high).Div(2)).To(low.DType())
	pivot = tensor.Where(pivot.GreaterEqual(low).And(pivot.Less(high)), pivot, low)
	below := func() *tensor.Tensor { return values.LessEqual(pivot) } // one that three reductions shared would be stored
	inLower := below().Sum(0).Greater(values.Shape()[0] / 2)
	topOfLower, bottomOfUpper := tensor.Where(below(), values, low).Max(0), tensor.Where(below(), high, values).Min(0)
	return tensor.Stack(0, tensor.Where(inLower, low, bottomOfUpper), tensor.Where(inLower, topOfLower, high))
}
