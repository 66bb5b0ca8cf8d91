package engine

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"gokernel/internal/device"
	"gokernel/internal/dtype"
	"gokernel/internal/memory/alloc"
	"gokernel/internal/units"
)

func randomConvolution(random *rand.Rand) device.Convolution {
	groups := 1 + random.IntN(3)
	c := device.Convolution{
		Type: dtype.Float32 + dtype.DType(random.IntN(2)), Batch: 1 + random.IntN(2),
		Groups: groups, In: groups * (1 + random.IntN(9)), Out: groups * (1 + random.IntN(3)),
	}
	flat, longest := random.IntN(2), []int{4, 9, 60}
	for i := range c.Size {
		c.Size[i], c.Kernel[i], c.Stride[i], c.Dilation[i] = 1, 1, 1, 1
		if i >= flat {
			c.Kernel[i], c.Stride[i], c.Dilation[i], c.Padding[i] = 1+random.IntN(4), 1+random.IntN(3), 1+random.IntN(2), random.IntN(4)
			c.Size[i] = max(c.Dilation[i]*(c.Kernel[i]-1)+1-2*c.Padding[i], 1) + random.IntN(longest[i])
		}
	}
	return c
}

// byDefinition gives each of the three arrays from the other two, one product at a time.
func byDefinition(c device.Convolution, given [3][]float64) (want [3][]float64) {
	for i := range want {
		want[i] = make([]float64, len(given[i]))
	}
	result, channels, taps := c.OutputSize(), c.In/c.Groups, c.Kernel.Volume()
	for y := range given[device.ConvOutput] {
		sample, out := y/result.Volume()/c.Out, y/result.Volume()%c.Out
		for k := range channels * taps {
			x, inside := sample*c.In+out/(c.Out/c.Groups)*channels+k/taps, true
			for axis, length := range c.Size {
				position, tap := y/Elements(result[axis+1:])%result[axis], k/Elements(c.Kernel[axis+1:])%c.Kernel[axis]
				at := position*c.Stride[axis] + tap*c.Dilation[axis] - c.Padding[axis]
				x, inside = x*length+at, inside && 0 <= at && at < length
			}
			if w := out*channels*taps + k; inside {
				want[0][x] += given[1][w] * given[2][y]
				want[1][w] += given[0][x] * given[2][y]
				want[2][y] += given[0][x] * given[1][w]
			}
		}
	}
	return want
}

func normalArray(t *testing.T, random *rand.Rand, d dtype.DType, shape []int) (*Value, []float64) {
	t.Helper()
	elements := make([]float64, Elements(shape))
	for i := range elements {
		elements[i] = float64(float32(random.NormFloat64()))
	}
	v, err := Upload(false, dtype.Float64, shape, unsafe.Slice((*byte)(unsafe.Pointer(&elements[0])), 8*len(elements)))
	if err != nil {
		t.Fatal(err)
	}
	return Convert(v, d), elements
}

func relativeError(t *testing.T, v *Value, want []float64) float64 {
	t.Helper()
	got, err := Download[float64](Convert(v, dtype.Float64))
	if err != nil {
		t.Fatal(err)
	}
	difference, norm := 0.0, 1e-30
	for i := range want {
		difference, norm = difference+(got[i]-want[i])*(got[i]-want[i]), norm+want[i]*want[i]
	}
	return math.Sqrt(difference / norm)
}

func checkConvolution(t *testing.T, random *rand.Rand, c device.Convolution, tolerance float64) {
	t.Helper()
	var arrays [3]*Value
	var given [3][]float64
	for i := range arrays {
		arrays[i], given[i] = normalArray(t, random, c.Type, c.Shape(device.Unknown(i)))
	}
	for i, want := range byDefinition(c, given) {
		c.Unknown = device.Unknown(i)
		known := slices.Delete(slices.Clone(arrays[:]), i, i+1)
		if e := relativeError(t, Call(c, c.Shape(c.Unknown), known[0], known[1]), want); !(e < tolerance) {
			t.Errorf("%+v is off by %.2g", c, e)
		}
	}
}

func TestConvolutionsFollowTheirDefinition(t *testing.T) {
	_, pool := start(t)
	defer Current().PoisonFreedMemory()()
	random := rand.New(rand.NewPCG(1, 2))
	for range 60 {
		c := randomConvolution(random)
		checkConvolution(t, random, c, map[dtype.DType]float64{dtype.Float32: 1e-5, dtype.Float64: 1e-13}[c.Type])
		pool.Drain(0)
	}
}

// wide is a convolution that tensor cores would take, and whose fastest methods have work areas.
var wide = device.Convolution{
	Unknown: device.ConvOutput, Type: dtype.Float32, Batch: 2, In: 32, Out: 32, Groups: 1, Size: device.Extent{1, 16, 16},
	Kernel: device.Extent{1, 3, 3}, Stride: device.Extent{1, 1, 1}, Padding: device.Extent{0, 1, 1}, Dilation: device.Extent{1, 1, 1},
}

func TestTF32IsOffUnlessAskedFor(t *testing.T) {
	start(t)
	random, rounded := rand.New(rand.NewPCG(3, 4)), wide
	rounded.TF32 = true
	checkConvolution(t, random, rounded, 2e-3)
	checkConvolution(t, random, wide, 1e-5)
}

// greedy makes the fastest method of every convolution need a large work area.
type greedy struct {
	device.Backend
	lastWork int64
}

func (g *greedy) Convolve(spec device.Convolution) (device.Step, error) {
	step, err := g.Backend.Convolve(spec.WithMaxWork(0).(device.Convolution))
	for _, work := range []int64{64 * units.MiB, 8 * units.MiB} {
		if work <= spec.MaxWork {
			step.WorkBytes = work
			break
		}
	}
	run := step.Run
	step.Run = func(ctx context.Context, l *device.Launch) error {
		g.lastWork = step.WorkBytes
		return run(ctx, l)
	}
	return step, err
}

func TestTheWorkAreaFollowsTheLimit(t *testing.T) {
	s, pool := start(t)
	g := &greedy{Backend: s.Backend}
	s.Backend = g
	random := rand.New(rand.NewPCG(5, 6))
	for _, c := range []struct{ limit, least, most int64 }{{0, 64, 64}, {32, 8, 8}, {6, 0, 1}, {32, 8, 8}, {0, 64, 64}} {
		if err := Current().SetLimit(c.limit * units.MiB); err != nil {
			t.Fatal(err)
		}
		checkConvolution(t, random, wide, 1e-5)
		if g.lastWork < c.least*units.MiB || g.lastWork > c.most*units.MiB {
			t.Errorf("under a limit of %d MiB the work area has %d bytes", c.limit, g.lastWork)
		}
		pool.Drain(0)
	}

	if err := Current().SetLimit(6 * units.MiB); err != nil {
		t.Fatal(err)
	}
	large := wide
	large.Batch = 128 // its input fits, and its output does not
	x, w := Constant(false, large.Type, large.Shape(device.ConvInput), [16]byte{}), Constant(false, large.Type, large.Shape(device.ConvFilter), [16]byte{})
	_, err := Download[float32](Call(large, large.Shape(device.ConvOutput), x, w))
	if stats, _ := Current().Stats(); !errors.Is(err, alloc.ErrExhausted) || stats.Allocated != 0 {
		t.Errorf("got %v, with %d bytes left allocated", err, stats.Allocated)
	}
}

// byFilter gives each convolution a work area of a MiB for each of its filters.
type byFilter struct{ device.Backend }

func (b byFilter) Convolve(spec device.Convolution) (device.Step, error) {
	step, err := b.Backend.Convolve(spec.WithMaxWork(0).(device.Convolution))
	step.WorkBytes = int64(spec.Out) * units.MiB
	return step, err
}

func TestGrowingWorkAreasShareOneBlock(t *testing.T) {
	s, pool := start(t)
	s.Backend = byFilter{s.Backend}
	c := wide
	x := Constant(false, c.Type, c.Shape(device.ConvInput), [16]byte{})
	for _, c.Out = range []int{4, 8, 16} {
		x = Call(c, c.Shape(device.ConvOutput), x, Constant(false, c.Type, c.Shape(device.ConvFilter), [16]byte{}))
		c.In = c.Out
	}
	pool.Drain(0, x)
	_, err := Download[float32](x)
	if stats, _ := Current().Stats(); err != nil || stats.Peak > 17*units.MiB {
		t.Errorf("the peak is %d, with error %v", stats.Peak, err)
	}
}
