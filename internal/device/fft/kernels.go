package fft

import (
	"unsafe"

	"gokernel/internal/device/vector"
)

// kernels are the assembly for one precision. Each gives the same bits as the plain code, which does
// whatever does not fill a register. Their lengths count bytes.
type kernels struct {
	twiddled, last [9]passKernel // by radix
	odd            passKernel    // for any other radix
	multiply       multiplyKernel
	untangle       untangleKernel
}

type (
	// A passKernel takes the fields of a pass, and the distance between a group's runs in src.
	passKernel func(dst, src, roots unsafe.Pointer, apart, run, width, step, first, end int, units unsafe.Pointer, radix int)
	// A multiplyKernel takes −1 for before or after to conjugate then, and otherwise 0.
	multiplyKernel func(data, factors unsafe.Pointer, rows, run, width, before, after int)
	// An untangleKernel writes the rows low and high, from the rows a and b and the factors at w and scale.
	untangleKernel func(low, high, a, b, w, scale unsafe.Pointer, width int)
)

var singles, doubles kernels

func kernelsFor[F float]() *kernels {
	if unsafe.Sizeof(F(0)) == 4 {
		return &singles
	}
	return &doubles
}

// inRegisters is how many of n elements a kernel takes.
func inRegisters[F float](n int) int {
	if !vector.Enabled {
		return 0
	}
	return n & -vector.Lanes[cx[F]]()
}

func bytes[F float](elements int) int { return elements * int(unsafe.Sizeof(cx[F]{})) }

// applyKernel does as much of a pass as a kernel can, and leaves the rest in p.
func (p *pass[F]) applyKernel() {
	all := kernelsFor[F]()
	table, kernel := &all.twiddled, all.odd
	if p.groups == 1 {
		table = &all.last
	}
	if p.radix < len(table) && table[p.radix] != nil {
		kernel = table[p.radix]
	}
	whole := inRegisters[F](p.width)
	if whole == 0 || p.firstGroup == p.endGroup {
		return
	}
	kernel(start(p.dst), start(p.src), start(p.roots), bytes[F](p.groups*p.run), bytes[F](p.run), bytes[F](whole), bytes[F](p.step),
		p.firstGroup, p.endGroup, start(p.units), p.radix)
	p.dst, p.src, p.width = p.dst[whole:], p.src[whole:], p.width-whole
}

func start[T any](s []T) unsafe.Pointer { return unsafe.Pointer(&s[0]) }
