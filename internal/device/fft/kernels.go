package fft

import (
	"unsafe"

	"gokernel/internal/device/vector"
)

// kernels are the assembly for one precision. Each gives the same bits as the plain code, which does
// whatever does not fill a register. Their lengths count bytes.
type kernels struct {
	twiddled, last [9]passKernel // by radix
	untangle       untangleKernel
}

type (
	// A passKernel takes the fields of a pass, the distance between a group's runs in src, and the first two roots of its radix.
	passKernel func(dst, src, roots unsafe.Pointer, apart, run, width, step, first, end int, units unsafe.Pointer)
	// An untangleKernel writes the rows low and high, from the rows a and b and the factors at w and scale.
	untangleKernel func(low, high, a, b, w, scale unsafe.Pointer, width int)
)

var singles, doubles, none kernels

func kernelsFor[F float]() *kernels {
	switch {
	case !vector.Enabled:
		return &none
	case unsafe.Sizeof(F(0)) == 4:
		return &singles
	}
	return &doubles
}

// applyKernel does as much of a pass as a kernel can, and leaves the rest in p.
func (p *pass[F]) applyKernel() {
	table := &kernelsFor[F]().twiddled
	if p.groups == 1 {
		table = &kernelsFor[F]().last
	}
	whole, size := p.width&-vector.Lanes[cx[F]](), int(unsafe.Sizeof(cx[F]{}))
	if p.radix >= len(table) || table[p.radix] == nil || whole == 0 || p.firstGroup == p.endGroup {
		return
	}
	table[p.radix](start(p.dst), start(p.src), start(p.roots), p.groups*p.run*size, p.run*size, whole*size, p.step*size,
		p.firstGroup, p.endGroup, start(p.units))
	p.dst, p.src, p.width = p.dst[whole:], p.src[whole:], p.width-whole
}

func start[T any](s []T) unsafe.Pointer { return unsafe.Pointer(&s[0]) }
