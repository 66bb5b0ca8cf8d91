package fft

import (
	"fmt"
	"unsafe"
)

type float interface{ float32 | float64 }

// cx is a complex number with the layout of the built-in ones. Those will not do: generic code
// cannot take their parts, and complex64 is widened to double precision for every product.
type cx[F float] struct{ re, im F }

func (a cx[F]) add(b cx[F]) cx[F] { return cx[F]{a.re + b.re, a.im + b.im} }
func (a cx[F]) sub(b cx[F]) cx[F] { return cx[F]{a.re - b.re, a.im - b.im} }
func (a cx[F]) conj() cx[F]       { return cx[F]{a.re, -a.im} }

//nolint:unconvert // a conversion keeps the compiler from fusing a product with a sum, which the kernels do not
func (a cx[F]) scale(s F) cx[F] { return cx[F]{F(a.re * s), F(a.im * s)} }

//nolint:unconvert // as in scale
func (a cx[F]) mul(b cx[F]) cx[F] {
	return cx[F]{F(a.re*b.re) - F(a.im*b.im), F(a.re*b.im) + F(a.im*b.re)}
}

// addI is a + ib.
func (a cx[F]) addI(b cx[F]) cx[F] { return cx[F]{a.re - b.im, a.im + b.re} }

// subI is a - ib.
func (a cx[F]) subI(b cx[F]) cx[F] { return cx[F]{a.re + b.im, a.im - b.re} }

func narrow[F float](z complex128) cx[F] { return cx[F]{F(real(z)), F(imag(z))} }

// parts views built-in complex numbers as pairs of F.
func parts[F float, C complex64 | complex128](s []C) []cx[F] {
	if unsafe.Sizeof(s[0]) != unsafe.Sizeof(cx[F]{}) {
		panic(fmt.Errorf("fft: %T and %T differ in precision", F(0), C(0)))
	}
	return view[cx[F]](s)
}

// view gives the memory of s another element type. Neither type may hold pointers.
func view[To, From any](s []From) []To {
	data := (*To)(unsafe.Pointer(unsafe.SliceData(s)))
	return unsafe.Slice(data, uintptr(len(s))*unsafe.Sizeof(s[0])/unsafe.Sizeof(*data))
}
