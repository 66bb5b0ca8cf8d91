package tensor

import (
	"math"
	"math/rand/v2"
	"sync"

	"gokernel/internal/dtype"
	"gokernel/internal/engine"
	"gokernel/internal/op"
)

// keys gives each random tensor the key that its elements are hashed from.
var keys = struct {
	sync.Mutex
	*rand.PCG
}{PCG: rand.NewPCG(rand.Uint64(), 0)}

// Seed makes the following random tensors repeatable. Rand gives the same numbers on every device,
// and Randn the same to rounding.
func Seed(seed int) {
	keys.Lock()
	defer keys.Unlock()
	keys.Seed(uint64(seed), 0)
}

func nextKey() int64 {
	keys.Lock()
	defer keys.Unlock()
	return int64(keys.Uint64())
}

// Rand returns Float32 numbers that are uniform in [0, 1).
func Rand(shape ...int) *Tensor { return Float32.Rand(shape...) }

// Randn returns Float32 numbers from the standard normal distribution.
func Randn(shape ...int) *Tensor { return Float32.Randn(shape...) }

// Rand returns numbers that are uniform in [0, 1), as is each part of a complex one.
func (d DType) Rand(shape ...int) *Tensor { return d.random("Rand", shape, uniform, 1) }

// Randn returns numbers from the standard normal distribution. Each part of a complex one has variance ½.
func (d DType) Randn(shape ...int) *Tensor { return d.random("Randn", shape, normal, math.Sqrt(0.5)) }

func (d DType) random(name string, shape []int, draw func(dtype.DType, []int) *Tensor, partScale float64) *Tensor {
	element := d.checked(name)
	if element.Kind() < dtype.Float {
		panic(misuse(name, "random numbers are floats or complex, not %v", d))
	}
	shape = checkedShape(name, shape)
	return Scope(func() *Tensor {
		t := draw(element.Real(), shape)
		if d.IsComplex() {
			t = t.Add(draw(element.Real(), shape).Mul(1i)).Mul(partScale)
		}
		return t
	})
}

func uniform(d dtype.DType, shape []int) *Tensor {
	bits := 24
	if d == dtype.Float64 {
		bits = 53
	}
	spread := func(n int64) *engine.Value { return integer(n).spread(false, dtype.Int64, shape) }
	whole := engine.Apply(op.RandomBits, dtype.Int64, spread(nextKey()), engine.Positions(shape), spread(int64(bits)))
	return wrap(converted(whole, d)).Mul(math.Ldexp(1, -bits))
}

// normal is the Box–Muller transform.
func normal(d dtype.DType, shape []int) *Tensor {
	radius := uniform(d, shape).Neg().Add(1).Log().Mul(-2).Sqrt()
	return radius.Mul(uniform(d, shape).Mul(2 * math.Pi).Cos())
}
