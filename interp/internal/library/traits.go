package library

import "go/types"

// A Trait is something that a compiled function promises about its calls. A bundled function declares
// its traits in //gokernel: directives, which gen/directives.go describes. Without any, a call is
// assumed to compute, and to keep the tensors that it gets in an interface or a slice, which can only
// delay a release. A parameter of type *Tensor is always borrowed: a function that keeps one counts it.
type Trait uint8

const (
	// Borrows says that the function keeps no argument, unless it counts that reference itself.
	Borrows Trait = 1 << iota
	// Lazy says that the function neither computes nor releases a tensor, and does not block.
	Lazy
	// Fresh says that the last result is a new []*Tensor, which holds each of its elements once.
	Fresh
	// MustCheck says that a caller who drops the function's error is to be warned of a failure.
	MustCheck
)

// Has reports whether a function has the trait. A nil function has none.
func Has(function *types.Func, trait Trait) bool {
	return function != nil && (packageTraits[function.Pkg().Path()]|functionTraits[function.FullName()])&trait != 0
}
