package tensor

import "gokernel/internal/dtype"

// DType is an element type. Every constructor of this package is also a method of it.
type DType uint8

// The element types. Float32 is the default.
const (
	Bool       = DType(dtype.Bool)
	Uint8      = DType(dtype.Uint8)
	Int16      = DType(dtype.Int16)
	Uint16     = DType(dtype.Uint16)
	Int32      = DType(dtype.Int32)
	Int64      = DType(dtype.Int64)
	Float32    = DType(dtype.Float32)
	Float64    = DType(dtype.Float64)
	Complex64  = DType(dtype.Complex64)
	Complex128 = DType(dtype.Complex128)
)

// String returns the name of the type's constant.
func (d DType) String() string { return dtype.DType(d).String() }

// IsComplex reports whether d is Complex64 or Complex128.
func (d DType) IsComplex() bool { return d == Complex64 || d == Complex128 }

func (d DType) checked(op string) dtype.DType {
	if !dtype.DType(d).Valid() {
		panic(misuse(op, "%v is not an element type", d))
	}
	return dtype.DType(d)
}

// To converts the elements. A float is cut towards zero, an integer that does not fit wraps
// around, and a complex number gives its real part.
func (t *Tensor) To(d DType) *Tensor { return wrap(converted(t.value("To"), d.checked("To"))) }

// is reports whether t's elements are of a kind.
func (t *Tensor) is(op string, kind dtype.Kind) bool { return t.value(op).Type().Kind() == kind }
