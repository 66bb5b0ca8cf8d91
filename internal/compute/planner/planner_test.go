package planner

import (
	"strings"
	"testing"

	"gokernel/internal/device"
	"gokernel/internal/device/op"
	"gokernel/internal/dtype"
)

// laptop prepares nothing. It gives each Shrinkable call as large a work area as it may have, up to 1 MiB.
type laptop struct{}

func (laptop) Rates(int) device.Rates { return device.Rates{Bytes: 8, Flops: 4} }

func (laptop) Expect(int, device.Kernel) {}

func (laptop) Prepare(_ int, spec device.Spec) (step device.Step, _ error) {
	if c, ok := spec.(device.Convolution); ok {
		step.WorkBytes = min(c.MaxWork, 1<<20)
	}
	return step, nil
}

// A builder writes a graph of Float32 values.
type builder struct{ Graph }

func (b *builder) add(r Recipe, shape []int, inputs ...int) int {
	b.Nodes = append(b.Nodes, Node{Recipe: r, Inputs: inputs, Type: dtype.Float32, Shape: shape})
	return len(b.Nodes) - 1
}

// kept is a variable that the flush only reads.
func (b *builder) kept(shape ...int) int { return b.as(Referenced, b.add(nil, shape)) }

// replaced is the old value of a variable that the flush gives a new one.
func (b *builder) replaced(shape ...int) int {
	v := b.add(nil, shape)
	b.Nodes[v].Restorable = true
	return v
}

func (b *builder) as(role Role, v int) int {
	b.Nodes[v].Role = role
	return v
}

func (b *builder) apply(o *op.Op, operands ...int) int {
	return b.add(Apply{o}, b.Nodes[operands[0]].Shape, operands...)
}

func (b *builder) view(v int, shape []int, edge Edge, starts ...int) int {
	axes := make([]Axis, len(starts))
	for i, start := range starts {
		axes[i] = Axis{From: i, Start: start, Step: 1, Edge: edge}
	}
	return b.add(View{axes}, shape, v)
}

func (b *builder) roll(v int, shifts ...int) int { return b.view(v, b.Nodes[v].Shape, Wrap, shifts...) }

func (b *builder) sum(v int) int { return b.add(Reduction{Op: op.Add, In: dtype.Float64}, nil, v) }

// transform is along one axis of Complex64 values.
func (b *builder) transform(v int, kind device.Transform, axis int) int {
	v = b.add(Transform{kind, axis}, b.Nodes[v].Shape, v)
	b.Nodes[v].Type = dtype.Complex64
	return v
}

func (b *builder) square(v, by int) int {
	n := b.Nodes[v].Shape[0]
	return b.add(Call{device.MatMul{Type: dtype.Float32, Batch: 1, M: n, K: n, N: n}}, []int{n, n}, v, by)
}

// overlay puts a part into base at a corner, as WithSlice does.
func (b *builder) overlay(base, part, row, column int) int {
	shape := b.Nodes[base].Shape
	mask := b.view(b.add(Constant{}, b.Nodes[part].Shape), shape, Zero, -row, -column)
	return b.apply(op.Overlay, mask, b.view(part, shape, Zero, -row, -column), base)
}

func (b *builder) lay(t *testing.T, c *Cache, options Options) *Layout {
	t.Helper()
	l, err := c.Lay(&b.Graph, laptop{}, options)
	if err != nil {
		t.Fatal(err)
	}
	return l
}

func chainOfProducts(b *builder, n int) {
	x, w := b.replaced(n, n), b.kept(n, n)
	for range 4 {
		x = b.square(x, w)
	}
	b.as(Target, x)
}

func TestPrintedPlans(t *testing.T) {
	for name, c := range map[string]struct {
		build   func(*builder)
		options Options
		want    string
	}{
		"a chain is one kernel, in place": {func(b *builder) {
			x, y := b.replaced(64, 64), b.kept(64, 64)
			b.as(Target, b.apply(op.Sqrt, b.apply(op.Mul, b.apply(op.Add, x, y), y)))
		}, Usual, `
			* s0 <- s0 s1: kernel Add Mul Sqrt, 4096 Float32
			s0: 16384 bytes, from value 0, to value 4
			s1: 16384 bytes, from value 1`},
		"so is one of any size": {func(b *builder) {
			b.as(Target, b.apply(op.Neg, b.replaced(1<<20, 1<<20)))
		}, Usual, `
			* s0 <- s0: kernel Neg, 1099511627776 Float32
			s0: 4398046511104 bytes, from value 0, to value 1`},
		"a stencil cannot be in place": {func(b *builder) {
			x := b.replaced(64, 64)
			b.as(Target, b.apply(op.Sub, x, b.roll(x, 1, 0)))
		}, Usual, `
			s1 <- s0: kernel Sub, 4096 Float32
			s0: 16384 bytes, from value 0
			s1: 16384 bytes, to value 2`},
		"arithmetic that a stencil reads twice is stored": {func(b *builder) {
			flux := b.apply(op.Exp, b.kept(64, 64))
			b.as(Target, b.apply(op.Sub, flux, b.roll(flux, 0, 1)))
		}, Usual, `
			s2 <- s0: kernel Exp, 4096 Float32
			s1 <- s2: kernel Sub, 4096 Float32
			s0: 16384 bytes, from value 0
			s1: 16384 bytes, to value 3
			s2: 16384 bytes`},
		"unless the device computes it again more cheaply": {func(b *builder) {
			b.FlopsPerByte = 8
			flux := b.apply(op.Exp, b.kept(64, 64))
			b.as(Target, b.apply(op.Sub, flux, b.roll(flux, 0, 1)))
		}, Usual, `
			s1 <- s0: kernel Exp Sub, 4096 Float32
			s0: 16384 bytes, from value 0
			s1: 16384 bytes, to value 3`},
		"a filter takes three kernels": {func(b *builder) {
			v := b.transform(b.transform(b.kept(64, 64), device.Forward, 1), device.Forward, 0)
			v = b.apply(op.Conj, v)
			b.Nodes[v].Type = dtype.Complex64
			b.as(Target, b.transform(b.transform(v, device.Inverse, 0), device.Inverse, 1))
		}, Usual, `
			s1 <- s0: kernel FFT, 4096 Complex64
			s1 <- s1: kernel FFT Conj IFFT, 4096 Complex64
			s1 <- s1: kernel IFFT, 4096 Complex64
			s0: 16384 bytes, from value 0
			s1: 32768 bytes, to value 5`},
		"a scatter computes its terms and offsets": {func(b *builder) {
			offsets := b.add(Positions{}, []int{4096})
			b.Nodes[offsets].Type = dtype.Int64
			b.as(Target, b.add(Scatter{}, []int{256}, b.apply(op.Neg, b.kept(4096)), offsets))
		}, Usual, `
			s1 <- s0: kernel Neg Nearest Scatter, 4096 Float32
			s0: 16384 bytes, from value 1
			s1: 1024 bytes, to value 3`},
		"dear arithmetic that is broadcast is stored, but not cheap": {func(b *builder) {
			row := b.kept(1, 256)
			spread := func(v int) int {
				return b.add(View{[]Axis{{From: Fixed}, {From: 1, Step: 1}}}, []int{256, 256}, v)
			}
			b.as(Target, b.apply(op.Mul, spread(b.apply(op.Neg, b.apply(op.Exp, row))), spread(b.apply(op.Add, row, row))))
		}, Usual, `
			s2 <- s0: kernel Exp Neg, 256 Float32
			s1 <- s2 s0: kernel Add Mul, 65536 Float32
			s0: 1024 bytes, from value 0
			s1: 262144 bytes, to value 6
			s2: 1024 bytes`},
		"a result and its sum share a kernel": {func(b *builder) {
			r := b.as(Target, b.apply(op.Neg, b.replaced(64, 64)))
			b.as(Target, b.sum(b.apply(op.Mul, r, r)))
		}, Usual, `
			* s0 s1 <- s0: kernel Neg Mul ReduceAdd, 4096 Float32
			s0: 16384 bytes, from value 0, to value 1
			s1: 512 bytes, to value 3`},
		"a small window is pasted": {func(b *builder) {
			x := b.replaced(256, 256)
			b.as(Target, b.overlay(x, b.apply(op.Neg, b.view(x, []int{8, 8}, Inside, 3, 5)), 3, 5))
		}, Usual, `
			s1 <- s0: kernel Neg, 64 Float32
			* s0 <- s0 s1: patch of 64 in 65536 Float32
			s0: 262144 bytes, from value 0, to value 6
			s1: 512 bytes`},
		"short products reuse the old value's memory": {func(b *builder) { chainOfProducts(b, 64) }, Usual, `
			s2 <- s0 s1: matrix product, 64×64 by 64×64 Float32
			* s0 <- s2 s1: matrix product, 64×64 by 64×64 Float32
			s2 <- s0 s1: matrix product, 64×64 by 64×64 Float32
			s0 <- s2 s1: matrix product, 64×64 by 64×64 Float32
			s0: 16384 bytes, from value 0, to value 5
			s1: 16384 bytes, from value 1
			s2: 16384 bytes`},
		"long ones leave it, so that they can be abandoned": {func(b *builder) { chainOfProducts(b, 2048) }, Usual, `
			s3 <- s1 s0: matrix product, 2048×2048 by 2048×2048 Float32
			s2 <- s3 s0: matrix product, 2048×2048 by 2048×2048 Float32
			s3 <- s2 s0: matrix product, 2048×2048 by 2048×2048 Float32
			s2 <- s3 s0: matrix product, 2048×2048 by 2048×2048 Float32
			s0: 16777216 bytes, from value 1
			s1: 16777216 bytes, from value 0
			s2: 16777216 bytes, to value 5
			s3: 16777216 bytes`},
		"unless room is short": {func(b *builder) { chainOfProducts(b, 2048) }, Options{Reckless: true}, `
			s2 <- s0 s1: matrix product, 2048×2048 by 2048×2048 Float32
			* s0 <- s2 s1: matrix product, 2048×2048 by 2048×2048 Float32
			s2 <- s0 s1: matrix product, 2048×2048 by 2048×2048 Float32
			s0 <- s2 s1: matrix product, 2048×2048 by 2048×2048 Float32
			s0: 16777216 bytes, from value 0, to value 5
			s1: 16777216 bytes, from value 1
			s2: 16777216 bytes`},
	} {
		t.Run(name, func(t *testing.T) {
			var b builder
			c.build(&b)
			got, want := b.lay(t, NewCache(), c.options).String(), strings.ReplaceAll(c.want[1:], "\t", "")+"\n"
			if got != want {
				t.Errorf("got\n%s\nwant\n%s", got, want)
			}
		})
	}
}

func TestFrugalOptionsRunOut(t *testing.T) {
	var b builder
	one := device.Extent{1, 1, 1}
	spec := device.Convolution{Unknown: device.ConvOutput, Type: dtype.Float32, Batch: 1, In: 1, Out: 1, Groups: 1, Size: one, Kernel: one, Stride: one, Dilation: one}
	b.as(Target, b.add(Call{spec}, []int{1}, b.kept(1), b.kept(1)))
	layouts := 0
	for options, more := Usual, true; more; layouts++ {
		options, more = b.lay(t, NewCache(), options).Frugal()
	}
	if layouts != 22 { // 2²⁰ bytes, halved down to none
		t.Errorf("it tried %d layouts", layouts)
	}
}
