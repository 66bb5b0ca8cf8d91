package session

import "gokernel/internal/units"

// This file is version 1 of the stored format. Later releases must read all that it allows.

const (
	formatName    = "gokernel session"
	formatVersion = 1
	documentName  = "session.json"

	largestDocument = 256 * units.MiB
	// deepestValue bounds the values that lie within one another with no pointer, slice or map between them.
	deepestValue = 1000
	// longestList is how many numbers are written out. More are a .npy file.
	longestList = 64
)

type header struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
}

type document struct {
	header
	Packages []ownPackage      `json:"packages,omitempty"`
	Cells    []cell            `json:"cells"`
	Names    map[string]int    `json:"names"` // with the cell that first declared what each means
	Types    []typeSpec        `json:"types"`
	Objects  []object          `json:"objects"`
	Tensors  []tensorSpec      `json:"tensors"`
	Settings map[string]string `json:"settings"`
	Lost     []string          `json:"lost,omitempty"`
}

// An ownPackage is one version of a package that was imported from source.
type ownPackage struct {
	ID          int               `json:"id"`
	Path        string            `json:"path"`
	GoVersion   string            `json:"go"`
	Files       map[string]string `json:"files"`
	Initialized bool              `json:"initialized"`
}

type cell struct {
	ID     int    `json:"id"`
	Number int    `json:"number"`
	Source string `json:"source"`
	// Script and RepeatFrom are those of a source.Cell.
	Script     string `json:"script,omitempty"`
	RepeatFrom int    `json:"repeat_from,omitempty"`
	// Binds are the names of what it is the first to declare. Sees are the older names that it has found or replaced, and
	// Reuses those of the variables and functions without a name that it has declared again. Both give the cells that bind them.
	Binds  []string       `json:"binds,omitempty"`
	Sees   map[string]int `json:"sees,omitempty"`
	Reuses map[string]int `json:"reuses,omitempty"`
	// Imports has the paths of those that it binds to packages, and Defines those that are types and constants.
	Imports  map[string]string `json:"imports,omitempty"`
	Defines  []string          `json:"defines,omitempty"`
	Packages []int             `json:"packages,omitempty"`
}

// A name is a variable, function or type. It belongs to a Cell, an own Package, a built-in Import, or else to Go.
type name struct {
	Cell    int    `json:"cell,omitempty"`
	Package int    `json:"package,omitempty"`
	Import  string `json:"import,omitempty"`
	Name    string `json:"name"`
	At      string `json:"at,omitempty"`     // line:column, of a type inside a function
	Method  string `json:"method,omitempty"` // of the type
	// Initializer counts from 1: the package's variables' in their order, and then its init functions.
	Initializer int `json:"initializer,omitempty"`
}

// A typeSpec refers to its parts, which come before it, by their index.
type typeSpec struct {
	Kind     string  `json:"kind"`
	Name     *name   `json:"name,omitempty"`
	Parts    []int   `json:"parts,omitempty"`
	Length   int64   `json:"length,omitempty"` // of an array, or how many parts of a func are parameters
	Variadic bool    `json:"variadic,omitempty"`
	Fields   []field `json:"fields,omitempty"` // for each part of a struct or an interface
}

type field struct {
	Name     string `json:"name"`
	Private  string `json:"private,omitempty"` // the path of the package that an unexported name belongs to
	Embedded bool   `json:"embedded,omitempty"`
	Tag      string `json:"tag,omitempty"`
}

// An object is something with an identity: a variable, a run of elements, a map or a closure.
type object struct {
	Kind     string    `json:"kind"`
	Variable *name     `json:"variable,omitempty"`
	Type     int       `json:"type,omitempty"` // of an element, or of the map
	Length   int       `json:"length,omitempty"`
	Function *function `json:"function,omitempty"`
	// Value is the variable's value, the elements, the entries as pairs, or the captured variables by name.
	Value any `json:"value"`
}

// The kinds of object.
const (
	variableObject = "variable"
	elementsObject = "elements"
	mapObject      = "map"
	closureObject  = "closure"
)

// A function is a Literal within a Cell, or within a Declared function with its type Arguments.
type function struct {
	Cell      int    `json:"cell,omitempty"`
	Declared  *name  `json:"declared,omitempty"`
	Arguments []int  `json:"arguments,omitempty"`
	Literal   string `json:"literal,omitempty"` // empty for a built-in function
	// Receiver, in place of all those, names the form of a bundled function's result, such as an adjoint.
	Receiver string `json:"receiver,omitempty"`
}

type tensorSpec struct {
	File string `json:"file"`
	Host bool   `json:"host,omitempty"`
	Cell int    `json:"cell"` // the execution count and the line that made it
	Line int    `json:"line"`
}

// A reference is a pointer, a slice, a map or a func. Its Path leads from the object through indices and fields' names.
type reference struct {
	Object   *int  `json:"object,omitempty"` // nil if it reaches no bytes
	Path     []any `json:"path,omitempty"`
	Length   int   `json:"length,omitempty"`
	Capacity int   `json:"capacity,omitempty"`
	// Variable is a built-in package's variable that has the same pointer, such as os.Stdout.
	Variable *name `json:"variable,omitempty"`
}

// A boxed value is the contents of an interface.
type boxed struct {
	Type  int `json:"type"`
	Value any `json:"value"`
}
