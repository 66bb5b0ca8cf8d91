package imaging

import "gokernel/tensor"

// largestNetwork is the most pixels whose median is found by a network. A larger one is cut into many kernels, with an image for each wire between them.
const largestNetwork = 27

// MedianFilter replaces each element by the median of a window around it, as SciPy's median_filter does: the image is continued
// by tensor.PadSymmetric, and of two middle values it takes the greater. It takes one size for all axes, or one for
// each, of which 1 leaves an axis alone. A NaN in a window gives NaN. With over 27 pixels in a window, or for a gradient, it waits for the device.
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
		if count > largestNetwork {
			return sorted(padded, sizes, x.Shape())
		}
		if constant := padded.Detach(); constant != padded { // a gradient is being recorded
			return padded.Flatten().IndexSelect(0, located(constant, sizes, x.Shape()))
		}
		return selected(neighbours(padded, sizes))
	})
}

// located finds each median in the padded image, for a gradient. One through the network would keep an image for each wire.
func located(padded *tensor.Tensor, sizes, shape []int) *tensor.Tensor {
	at := tensor.Scope(func() *tensor.Tensor {
		// Reading by index keeps the network in a kernel of its own, which has no room for the search too.
		median := tensor.Scope(func() *tensor.Tensor { return selected(neighbours(padded, sizes)).Flatten() })
		median = median.IndexSelect(0, counted(median.Size(), padded)).Reshape(shape...)
		shifted := neighbours(padded, sizes)
		return repeated(0, len(shifted), tensor.Uint8.ZerosLike(median), func(i int, at *tensor.Tensor) *tensor.Tensor {
			return tensor.Where(shifted[i].Equal(median).Or(shifted[i].IsNaN()), i, at)
		})
	})
	return offsets(padded, shape).Reshape(shape...).Add(offsets(padded, sizes).IndexSelect(0, at))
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

// sorted finds the medians by sorting a few windows at a time, so the memory is that of a few images at any size of window.
// The sorts only say where each median is, so a gradient keeps none of them.
func sorted(padded *tensor.Tensor, sizes, shape []int) *tensor.Tensor {
	const leastPart = 1 << 16
	corners, within := offsets(padded, shape), offsets(padded, sizes)
	values, count := padded.Detach().Flatten(), within.Size()
	step := max(max(padded.Size()/2, leastPart)/count, 1)
	var parts []*tensor.Tensor
	for start := 0; start < corners.Size(); start += step {
		parts = append(parts, tensor.Scope(func() *tensor.Tensor {
			corners := corners.Slice(tensor.Span(start, min(start+step, corners.Size())))
			windows := values.IndexSelect(0, corners.Unsqueeze(1).Add(within))
			median := windows.Sort(1).SliceAxis(1, tensor.Span(count/2, count/2+1))
			at := tensor.Where(windows.IsNaN(), 2, windows.Equal(median)).ArgMax(1)
			return corners.Add(within.IndexSelect(0, at))
		}))
	}
	return padded.Flatten().IndexSelect(0, tensor.Cat(0, parts...)).Reshape(shape...)
}

// offsets locates the elements of a box in the first corner of an image.
func offsets(image *tensor.Tensor, box []int) *tensor.Tensor {
	return repeated(1, len(box), counted(box[0], image), func(axis int, before *tensor.Tensor) *tensor.Tensor {
		return before.Mul(image.Shape()[axis]).Unsqueeze(1).Add(counted(box[axis], image)).Flatten()
	})
}
