// Package format defines what a file format implements, and what it has to work with.
//
// Reading has three steps, so that a caller pays only for what it needs: [Format.List] names a file's
// arrays, [Entry.Describe] reads the header of one, and [Stored.Decode] reads its data.
package format

import (
	"bytes"
	"io"
	"slices"
)

// A Format is a kind of file that can be read.
type Format interface {
	// Name is what messages call the format.
	Name() string
	// Match looks at a file's first 128 bytes, or all of a shorter file.
	Match(head []byte) Match
	// List returns what a matching file holds, in the file's order.
	List(f Source) ([]Entry, error)
}

// A Searcher is a Format whose magic number may come after any other bytes.
type Searcher interface {
	Format
	// Search is asked only if no format is Certain of the file, and it then decides.
	Search(f Source) bool
}

// A Writer is a Format that can also be written.
type Writer interface {
	Format
	// Extensions are in lower case, as in ".tif".
	Extensions() []string
	Write(w io.Writer, a Array) error
}

// An ArchiveWriter is a Writer that can put several arrays in one file.
type ArchiveWriter interface {
	Writer
	WriteArchive(w io.Writer, arrays []Named) error
}

// A Match is how sure a Format is that a file is its own. The surest format reads the file.
type Match int

// A format with no magic number can only find a file Plausible. Text is a LastResort, since other formats can start with some.
const (
	NoMatch Match = iota
	LastResort
	Plausible
	Certain
)

// MatchMagic is Certain if head starts with one of the magic numbers.
func MatchMagic(head []byte, magics ...string) Match {
	if slices.ContainsFunc(magics, func(magic string) bool { return bytes.HasPrefix(head, []byte(magic)) }) {
		return Certain
	}
	return NoMatch
}
