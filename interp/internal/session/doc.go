// Package session saves a notebook's state, and loads it into another notebook. docs/session-format.md has the format.
//
// # Declarations
//
// A Journal notes which cell gave each name its meaning, and which cells that one relied on. A session holds
// the source of the cells that its names and its closures need. Loading compiles those in their order, and
// runs none of them. So types, methods and generics come back as they were, and old versions too if values still use them.
//
// # Values
//
// Saving walks memory from the variables. Whatever pointers and slices reach is a piece of memory, and pieces
// that overlap become one object, so a pointer to a field or a window on a slice still shares. Loading makes all
// objects empty and then fills them, which is how cycles close.
//
// Loading checks every reference against the type of its place, so a damaged file is an error.
package session

import (
	"go/types"

	"gokernel/interp/internal/check"
	"gokernel/interp/internal/library"
	"gokernel/interp/internal/lower"
)

// A Notebook is the parts of one that a session concerns.
type Notebook struct {
	Names   *check.Notebook
	Linker  *lower.Linker
	Library *library.Library
	Journal *Journal
	// Forget empties the variables that have lost their names.
	Forget func(...types.Object)
}

// A Summary says what has been saved or loaded.
type Summary struct {
	Names, Tensors int
	// Bytes are those of the tensors, and Written all that a save has put in the file.
	Bytes, Written int64
	// Lost has a phrase for each thing that cannot be kept, such as "done (a channel)".
	Lost []string
}
