package imaging

import (
	"maps"
	"math"
	"slices"

	"gokernel/tensor"
)

// Radon returns the parallel projections of a square image, at a vector of angles in degrees, as scikit-image's radon
// does. An image of n×n gives a sinogram of n × angles, and any axes before those are a stack of slices.
//
// The image turns about its pixel (n/2, n/2), and the detector is as wide as the image. So the image should be zero
// outside the inscribed circle. If it is not, first make it √2 times as wide with PadTo.
//
//gokernel:lazy
func Radon(image, degrees *tensor.Tensor) *tensor.Tensor {
	const name = "Radon"
	checkGiven(name, image, degrees)
	checkAngles(name, degrees)
	shape, rank := image.Shape(), image.NDim()
	if rank < 2 || shape[rank-1] != shape[rank-2] || shape[rank-1] == 0 {
		panic(misuse(name, "the last two axes of %s are not a square; make them one with PadTo", describe(image)))
	}
	n := shape[rank-1]
	return tensor.Scope(func() *tensor.Tensor {
		image := inexact(image)
		g := newGeometry(degrees, precisionOf(image), n, n)
		across, along := g.offsets.Unsqueeze(1), g.offsets
		grid := tensor.Stack(-1, g.cos.Mul(across).Add(g.sin.Mul(along)).Add(g.centre), g.cos.Mul(along).Sub(g.sin.Mul(across)).Add(g.centre))
		rays := image.Reshape(1, image.Size()/(n*n), n, n).GridSample(grid).Sum(-1)
		return rays.Permute(1, 2, 0).Reshape(append(shape[:rank-1], degrees.Size())...)
	})
}

// IRadon reconstructs an image by filtered back-projection, as scikit-image's iradon does. It undoes Radon, for angles that
// are evenly spaced over 180° or 360°. A sinogram of n × angles gives n×n, which is zero outside the inscribed circle.
//
// The filter is "ramp" unless one is given. Against noise there are "shepp-logan", "cosine", "hamming" and "hann",
// from sharp to smooth. With "none" it only back-projects; for the exact adjoint of Radon, use tensor.Adjoint.
func IRadon(sinogram, degrees *tensor.Tensor, filter ...string) *tensor.Tensor {
	const name = "IRadon"
	checkGiven(name, sinogram, degrees)
	checkAngles(name, degrees)
	shape, rank, angles := sinogram.Shape(), sinogram.NDim(), degrees.Size()
	if rank < 2 || shape[rank-1] != angles || shape[rank-2] == 0 {
		panic(misuse(name, "the last two axes of %s must be the detector and the %d angles, in that order", describe(sinogram), angles))
	}
	w, known := filters[append(slices.Clip(filter), "ramp")[0]]
	if !known || len(filter) > 1 {
		panic(misuse(name, "it takes one of the filters %q, and got %q", slices.Sorted(maps.Keys(filters)), filter))
	}
	n := shape[rank-2]
	return tensor.Scope(func() *tensor.Tensor {
		width := int(math.Ceil(math.Sqrt2 * float64(n)))
		projections := inexact(sinogram).Reshape(sinogram.Size()/(n*angles), n, angles).Permute(2, 0, 1).PadTo(width)
		if w != nil && sinogram.Size() > 0 {
			projections = filtered(projections, w)
		}
		g := newGeometry(degrees, precisionOf(projections), n, width)
		grid := g.cos.Mul(g.offsets).Sub(g.sin.Mul(g.offsets.Unsqueeze(1))).Add(g.centre).Reshape(angles, n*n, 1)
		image := projections.GridSample(grid).Sum(0).Reshape(append(shape[:rank-1], n)...)
		squares := counted(n, degrees).Sub(n / 2).Square()
		return tensor.Where(squares.Add(squares.Unsqueeze(1)).LessEqual((n/2)*(n/2)), image.Mul(math.Pi/float64(2*angles)), 0)
	})
}

func checkAngles(op string, degrees *tensor.Tensor) {
	if degrees.NDim() != 1 || degrees.Size() == 0 || degrees.DType().IsComplex() {
		panic(misuse(op, "the angles must be a real vector that is not empty, not %s", describe(degrees)))
	}
}

// A geometry turns the offsets of an image's pixels from its centre into the coordinates of a grid.
type geometry struct {
	offsets  *tensor.Tensor
	cos, sin *tensor.Tensor // angles × 1 × 1, each times a pixel's width on the grid
	centre   float64        // where the axis of rotation is on the grid
}

// newGeometry is for an image of n×n, and a grid on axes of some width.
func newGeometry(degrees *tensor.Tensor, d tensor.DType, n, width int) geometry {
	pixel, radians := 2/float64(width), degrees.To(tensor.Float64).Mul(math.Pi/180)
	return geometry{
		offsets: counted(n, degrees).Sub(n / 2).To(d),
		cos:     radians.Cos().Mul(pixel).To(d).Reshape(-1, 1, 1),
		sin:     radians.Sin().Mul(pixel).To(d).Reshape(-1, 1, 1),
		centre:  (float64(width/2)+0.5)*pixel - 1,
	}
}

// A window is what multiplies the ramp in a transform of n, at frequencies k from −n/2 on.
type window func(k *tensor.Tensor, n float64) *tensor.Tensor

var filters = map[string]window{
	"none":        nil,
	"ramp":        func(k *tensor.Tensor, _ float64) *tensor.Tensor { return tensor.OnesLike(k) },
	"shepp-logan": func(k *tensor.Tensor, n float64) *tensor.Tensor { return k.Div(n).Sinc() },
	"cosine":      func(k *tensor.Tensor, n float64) *tensor.Tensor { return k.Mul(math.Pi / n).Cos() },
	"hamming":     raisedCosine(0.54),
	"hann":        raisedCosine(0.5),
}

func raisedCosine(mean float64) window {
	return func(k *tensor.Tensor, n float64) *tensor.Tensor {
		return k.Add(n / 2).Mul(2 * math.Pi / (n - 1)).Cos().Mul(mean - 1).Add(mean)
	}
}

// filtered convolves along the last axis. The ramp is the transform of its own samples in space:
// sampling |f| instead would zero the mean of each projection, and so shift the image's level.
func filtered(projections *tensor.Tensor, w window) *tensor.Tensor {
	width, n := projections.Shape()[2], 64
	for n < 2*width {
		n *= 2
	}
	k := counted(n, projections).Sub(n / 2).IFFTShift().To(tensor.Float64)
	kernel := tensor.Where(k.Equal(0), 0.5, k.Mod(2).Div(k.Square()).Mul(-2/(math.Pi*math.Pi)))
	factors := w(k, float64(n))
	factors = factors.Add(factors.Flip(0).Roll(1, 0)).Div(2) // so that the filter is real in space
	response := kernel.FFT().Real().Mul(factors).To(precisionOf(projections))
	if projections.DType().IsComplex() {
		projections = projections.FFT(tensor.FFTSize(n)).Mul(response).IFFT()
	} else {
		projections = projections.RFFT(tensor.FFTSize(n)).Mul(response.Slice(tensor.Span(0, n/2+1))).IRFFT(n)
	}
	return projections.SliceAxis(2, tensor.Span(0, width))
}
