package tensor

import (
	"math"
	"slices"

	"gokernel/internal/compute/engine"
	"gokernel/internal/device/op"
	"gokernel/internal/dtype"
)

// Seed makes the following random tensors repeatable. Rand gives the same numbers on every device,
// and Randn and Poisson the same to rounding.
func Seed(seed int) { engine.Current().Seed(uint64(seed)) }

// RNGState returns the state of the random generator, as a host copy of 16 Uint8s. It can be saved like any tensor.
//
//gokernel:eager
func RNGState() *Tensor {
	state := engine.Current().RandomState()
	return wrap(must(engine.Upload(true, dtype.Uint8, []int{len(state)}, state[:])))
}

// SetRNGState goes back to a state from RNGState, so that the random tensors that followed it come again.
func SetRNGState(state *Tensor) {
	const name, size = "SetRNGState", len(engine.RandomState{})
	v := state.value(name)
	if v.Type() != dtype.Uint8 || !slices.Equal(v.Shape(), []int{size}) {
		panic(misuse(name, "the state must be the Uint8[%d] that RNGState gave, and is %s", size, describe(v)))
	}
	engine.Current().SetRandomState(engine.RandomState(downloaded[byte](v, dtype.Uint8)))
}

// Rand returns Float32 numbers that are uniform in [0, 1).
func Rand(shape ...int) *Tensor { return Float32.Rand(shape...) }

// Randn returns Float32 numbers from the standard normal distribution.
func Randn(shape ...int) *Tensor { return Float32.Randn(shape...) }

// RandLike is Rand with t's shape and type, where t is.
func RandLike(t *Tensor) *Tensor { return t.DType().RandLike(t) }

// RandnLike is Randn with t's shape and type, where t is.
func RandnLike(t *Tensor) *Tensor { return t.DType().RandnLike(t) }

// RandInt returns Int64 numbers that are uniform from low up to, but not including, high.
func RandInt(low, high int, shape ...int) *Tensor { return Int64.RandInt(low, high, shape...) }

// Poisson returns counts, as of photons, whose means are a real tensor or Go number. A shape, if there is
// one, is what the means broadcast to. Counts are Float32, or Float64 for such a tensor, and NaN for a negative mean.
func Poisson(mean any, shape ...int) *Tensor {
	if t, isTensor := mean.(*Tensor); isTensor && t.value("Poisson").Type() == dtype.Float64 {
		return Float64.Poisson(mean, shape...)
	}
	return Float32.Poisson(mean, shape...)
}

// Rand returns numbers that are uniform in [0, 1), as is each part of a complex one.
func (d DType) Rand(shape ...int) *Tensor {
	return d.random("Rand", grid{false, shape}, grid.uniform, 1)
}

// Randn returns numbers from the standard normal distribution. Each part of a complex one has variance ½.
func (d DType) Randn(shape ...int) *Tensor {
	return d.random("Randn", grid{false, shape}, grid.normal, math.Sqrt(0.5))
}

// RandLike is Rand with t's shape, where t is.
func (d DType) RandLike(t *Tensor) *Tensor {
	return d.random("RandLike", gridOf(t.value("RandLike")), grid.uniform, 1)
}

// RandnLike is Randn with t's shape, where t is.
func (d DType) RandnLike(t *Tensor) *Tensor {
	return d.random("RandnLike", gridOf(t.value("RandnLike")), grid.normal, math.Sqrt(0.5))
}

// RandInt returns whole numbers that are uniform from low up to, but not including, high.
func (d DType) RandInt(low, high int, shape ...int) *Tensor {
	const name = "RandInt"
	if element := d.checked(name); high <= low || high-low < 0 || !integer(int64(low)).fits(element) || !integer(int64(high-1)).fits(element) {
		panic(misuse(name, "the range from %d to %d is empty, or too wide for %v", low, high, d))
	}
	return Scope(func() *Tensor { return grid{false, checkedShape(name, shape)}.bits(63).Mod(high - low).Add(low).To(d) })
}

// Poisson returns counts of type d whose means are a real tensor or Go number. A shape, if there is one, is what the means broadcast to.
// An integer type refuses a negative mean, and a count that it cannot hold. To check a tensor of means it waits for the device.
//
//gokernel:eager
func (d DType) Poisson(mean any, shape ...int) *Tensor {
	const name = "Poisson"
	means, isTensor := mean.(*Tensor)
	meanRange := func() [2]float64 { return rangeOf(means) }
	if !isTensor {
		n := checkedNumber(name, mean)
		meanRange = func() [2]float64 { return [2]float64{real(n.inexact), real(n.inexact)} }
		means = wrap(n.spread(false, n.dtype.Inexact().Wide(), nil))
	}
	v := means.value(name)
	if v.Type().Kind() == dtype.Complex {
		panic(misuse(name, "the means must be real, not %v", v.Type()))
	}
	if len(shape) > 0 {
		v = checkedBroadcast(name, v, checkedShape(name, shape))
	}
	g := gridOf(v)
	counts := application{op.Poisson, dtype.Float64, dtype.Float64}.Redo([]*engine.Value{converted(v, dtype.Float64), g.spread(engine.Current().NextKey()), g.positions()})
	element := d.checked(name)
	if element.Kind() == dtype.Integer && counts.Len() > 0 {
		checkCounts(wrap(counts), meanRange(), element)
	}
	return wrap(converted(counts, element))
}

// checkCounts refuses Poisson counts that an integer type would wrap. It draws them only if the means leave a doubt.
func checkCounts(counts *Tensor, means [2]float64, d dtype.DType) {
	means = [2]float64{engine.Assume(means[0], 0), engine.Assume(means[1], 0)}
	if !(means[0] >= 0) {
		panic(misuse("Poisson", "the mean %v has no count, and %v has no NaN; clamp the means at 0", means[0], d))
	}
	fits := func(count float64) bool { return number{dtype: dtype.Float64, inexact: complex(count, 0)}.fits(d) }
	if !fits(means[1]+12*math.Sqrt(means[1])+40) && !fits(engine.Assume(rangeOf(counts)[1], 0)) {
		panic(misuse("Poisson", "a mean of %v gives counts that are out of range for %v; use a wider type", means[1], d))
	}
}

func (d DType) random(name string, g grid, draw func(grid, dtype.DType) *Tensor, partScale float64) *Tensor {
	element := d.checked(name)
	if element.Kind() < dtype.Float {
		panic(misuse(name, "random numbers are floats or complex, not %v; RandInt gives whole ones", d))
	}
	g.shape = checkedShape(name, g.shape)
	return Scope(func() *Tensor {
		t := draw(g, element.Real())
		if d.IsComplex() {
			t = Complex(t, draw(g, element.Real())).Mul(partScale)
		}
		return t
	})
}

// A grid is the shape and the place of some random numbers.
type grid struct {
	host  bool
	shape []int
}

func gridOf(v *engine.Value) grid { return grid{v.OnHost(), v.Shape()} }

func (g grid) spread(n int64) *engine.Value { return integer(n).spread(g.host, dtype.Int64, g.shape) }
func (g grid) positions() *engine.Value     { return engine.Positions(g.host, g.shape) }

func (g grid) bits(count int64) *Tensor {
	return wrap(engine.Apply(op.RandomBits, dtype.Int64, g.spread(engine.Current().NextKey()), g.positions(), g.spread(count)))
}

func (g grid) uniform(d dtype.DType) *Tensor {
	bits := 24
	if d == dtype.Float64 {
		bits = 53
	}
	return g.bits(int64(bits)).To(DType(d)).Mul(math.Ldexp(1, -bits))
}

// normal is the Box–Muller transform.
func (g grid) normal(d dtype.DType) *Tensor {
	radius := g.uniform(d).Neg().Add(1).Log().Mul(-2).Sqrt()
	return radius.Mul(g.uniform(d).Mul(2 * math.Pi).Cos())
}
