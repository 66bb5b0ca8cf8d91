package cpu

import (
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"gokernel/internal/device"
	"gokernel/internal/dtype"
)

// eachTerm visits the offsets of the input and the filter that are multiplied for each offset of the output.
func eachTerm(c device.Convolution, visit func(input, filter, output int)) {
	result, channels, filters := c.OutputSize(), c.In/c.Groups, c.Out/c.Groups
	for output := range c.Elements(device.ConvOutput) {
		sample, f := output/result.Volume()/c.Out, output/result.Volume()%c.Out
		for row := range channels * c.Kernel.Volume() {
			input, inside := sample*c.In+f/filters*channels+row/c.Kernel.Volume(), true
			for axis, later := range [][2]int{{result[1] * result[2], c.Kernel[1] * c.Kernel[2]}, {result[2], c.Kernel[2]}, {1, 1}} {
				at := output/later[0]%result[axis]*c.Stride[axis] + row/later[1]%c.Kernel[axis]*c.Dilation[axis] - c.Padding[axis]
				input, inside = input*c.Size[axis]+at, inside && 0 <= at && at < c.Size[axis]
			}
			if inside {
				visit(input, f*channels*c.Kernel.Volume()+row, output)
			}
		}
	}
}

func TestConvolutionsAndTheirGradients(t *testing.T) {
	inBothModes(t, func(t *testing.T) {
		random, draw := rand.New(rand.NewPCG(3, 4)), smallIntegers()
		for trial := range 24 {
			c := device.Convolution{Type: dtype.Float32, Batch: 1 + random.IntN(2), Groups: 1 + random.IntN(2), MaxWork: 1 << 20}
			c.In, c.Out = c.Groups*(1+random.IntN(9)), c.Groups*(1+random.IntN(7))
			for axis, longest := range []int{2, 16, 60} {
				c.Kernel[axis], c.Stride[axis], c.Dilation[axis] = 1+random.IntN(2+axis), 1+random.IntN(1+trial%3), 1+random.IntN(2)
				c.Size[axis], c.Padding[axis] = c.Dilation[axis]*(c.Kernel[axis]-1)+1+random.IntN(longest), random.IntN(1+trial%4)
			}
			var arrays, want [3][]float32
			for i := range arrays {
				arrays[i] = mapped[float32, float32](t, c.Elements(device.Unknown(i)), draw)
				want[i] = make([]float32, len(arrays[i]))
			}
			eachTerm(c, func(input, filter, output int) {
				x, w, y := arrays[0][input], arrays[1][filter], arrays[2][output]
				want[0][input] += w * y
				want[1][filter] += x * y
				want[2][output] += x * w
			})
			for i := range arrays {
				c.Unknown = device.Unknown(i)
				step, _ := Backend{}.Convolve(c)
				got := mapped[float32, float32](t, len(want[i]), draw)
				l := launchOn(slices.Concat(arrays[:i], arrays[i+1:], [][]float32{got})...)
				l.Work = uintptr(unsafe.Pointer(&mapped[float32, float32](t, int(step.WorkBytes/4), draw)[0]))
				if err := step.Run(t.Context(), l); err != nil || !slices.Equal(got, want[i]) {
					t.Fatalf("%#v is wrong, or fails with %v", c, err)
				}
			}
		}
	})
}
