// Package cast converts between tensors and the engine's values, at no cost.
//
// A tensor.Tensor is an engine.Value and nothing more, so a pointer to either is a pointer to the other.
// That lets the kernel count references through a *tensor.Tensor. No other package relies on it.
package cast

import (
	"reflect"
	"unsafe"

	"gokernel/internal/compute/engine"
)

// Marker takes no room. A struct embeds it to say that its only other field is an engine.Value.
type Marker struct{}

func (Marker) isTensor() {}

// A tensor stands for tensor.Tensor, which this package cannot import.
type tensor interface{ isTensor() }

// Value gives a tensor's value. Nil stays nil, as in all these functions.
func Value[T tensor](t *T) *engine.Value { return (*engine.Value)(unsafe.Pointer(t)) }

// Tensor gives a value's tensor.
func Tensor[T tensor](v *engine.Value) *T { return (*T)(unsafe.Pointer(v)) }

// Values is Value for a slice, whose memory the result shares.
func Values[T tensor](tensors ...*T) []*engine.Value {
	return *(*[]*engine.Value)(unsafe.Pointer(&tensors))
}

// Tensors is Tensor for a slice, whose memory the result shares.
func Tensors[T tensor](values []*engine.Value) []*T { return *(*[]*T)(unsafe.Pointer(&values)) }

// Reflected is Value for a reflect.Value that holds a *tensor.Tensor, even one from an unexported field.
func Reflected(t reflect.Value) *engine.Value { return (*engine.Value)(t.UnsafePointer()) }
