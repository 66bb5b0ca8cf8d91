// Package mirror turns go/types types into run-time types, so that compiled code
// treats a notebook's types as it would under go run.
//
// Package reflect cannot do that alone. It makes no named type, no recursive
// type and no method, and those are what fmt, encoding/json, errors and every
// type assertion look for. So the descriptors that the compiler would have
// emitted are written here by hand, or "forged", through package abi.
//
// # Two types for each
//
// A type has two reflect types that agree in memory layout, map hashing and
// calling convention. A value passes from one to the other by a change of label.
//
// Interpreted code uses the layout. Compiled types are themselves. A notebook's
// named type is the layout of its underlying type, its structs have the settable
// fields F0, F1 and so on, and all its interfaces are interface{}. Layouts have
// no notebook methods and never change. The types of a package that is imported
// from source, and all instances of generic types, are treated as a notebook's.
//
// A value in an interface carries the dynamic type, which has the real names,
// tags and method tables. Each entry in such a table is an assembly stub that
// enters a closure, which follows the embedded fields to the receiver and calls
// the method's current code.
//
// # Methods that change
//
// The runtime remembers for good whether a type implements an interface, and
// libraries cache much else. So a published descriptor is never edited. When a
// later cell changes the exported methods of a type, it and the types that
// mention it get new dynamic types. This package still recognises values boxed
// before, but to compiled code, and to ==, they are of another type.
//
// # Limits
//
// To reflect, a notebook's interface type has no methods and accepts any value;
// see [Universe.ErrorsAs]. Descriptors and stubs are never freed. The stubs are
// fixed in number, and exist for amd64 only.
//
// # Concurrency
//
// [Universe.Layout], [Universe.Type] and [Universe.MethodsChanged] belong to the
// one goroutine that compiles cells. Only they call the [Host], or read go/types
// objects that may change. All else may be called from any goroutine at any time.
package mirror
