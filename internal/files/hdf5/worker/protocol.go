package worker

import (
	"io/fs"
	"os"
	"syscall"

	"gokernel/internal/files/format"
	"gokernel/internal/files/raw"
)

// Name is the first argument of a process that is a worker.
const Name = "gokernel-hdf5"

// The descriptors that a worker inherits.
const (
	socketDescriptor = 3 + iota // requests and replies, as gobs
	memoryDescriptor            // shared memory, for elements
)

// ExitStuck is the status of a worker that has found the library in an endless loop.
const ExitStuck = 3

// An Op is a kind of request.
type Op int

const (
	// Open gives only the file's version.
	Open Op = iota
	// Describe gives the object at a location.
	Describe
	// Members gives the names in a group.
	Members
	// List gives everything but groups, at every depth.
	List
	// Read puts a part of a dataset in the shared memory, in row-major order.
	Read
	// Locate is Describe, but also says where a dataset's slabs are.
	Locate
	// Lay gives all of a new file but its elements.
	Lay
	// Close is the one request with no reply.
	Close
)

// A Request says all that it needs, so that any worker can serve it, and none holds state that matters.
type Request struct {
	Op   Op
	File File
	At   Location

	// For Read: the type that Describe gave, and the bytes of the shared memory to fill.
	Type         Type
	Part         []format.Span
	Offset, Size int
	// Revisits means that later reads may need the same chunks.
	Revisits bool

	// For Lay. Only their names, types and shapes count.
	Datasets []Object
}

// A File is one opening of a path.
type File struct {
	ID   uint64
	Path string
	// Inode is zero until a reply has given it.
	Inode Inode
	// MATLAB asks for the attributes of a MAT v7.3 file.
	MATLAB bool
}

// An Inode identifies a file, whatever its name.
type Inode struct{ Device, Number uint64 }

// A Version tells whether a file has been replaced or changed.
type Version struct {
	Inode
	Size, Modified int64
}

// VersionOf describes a file as it is now.
func VersionOf(info fs.FileInfo) Version { return version(info.Sys().(*syscall.Stat_t)) }

// IsOf reports whether an open file, which may be nil, has this version now. Unlike Stat, it allocates nothing.
func (v Version) IsOf(file *os.File) bool {
	var status syscall.Stat_t
	return syscall.Fstat(int(file.Fd()), &status) == nil && version(&status) == v
}

func version(s *syscall.Stat_t) Version {
	return Version{Inode{s.Dev, s.Ino}, s.Size, s.Mtim.Nano()}
}

// A Location is a path from the object that a reference names or, if that is 0, from the root.
type Location struct {
	Reference uint64
	Path      string
}

// A Reply has an Err, or what its Op gives.
type Reply struct {
	Err string
	// Spent means that the library has met damage, so its state is not to be trusted with another file.
	Spent   bool
	Version Version
	// Linked means that the file has led to others.
	Linked  bool
	Objects []Object
	// Elements is what Read would give for all of a small dataset that Describe has found, and that is not plain.
	Elements []byte
	Names    []string
	Pieces   []Piece
}

// A Kind is what an object is.
type Kind int

// Absent is what a name with no link gives.
const (
	Absent Kind = iota
	Group
	Numbers
	References // to other objects, 8 bytes each
	Other
	Unreadable
)

// An Object describes a group or a dataset.
type Object struct {
	Name string
	Kind Kind
	// Why is what an Other is, as in "text", or the error of an Unreadable.
	Why string
	// Reference is unique within the file that holds the object.
	Reference uint64

	Type  Type
	Shape []int
	// Chunk is nil unless the library reads the dataset in chunks. A filtered one can only be read whole.
	Chunk    []int
	Filtered bool
	// Plain is set if the elements lie in one file as Read would give them.
	Plain *Plain
	// Slabs is the number of chunks, if Locate may give them a Plain.
	Slabs int

	// The attributes of a MAT v7.3 file.
	Class                 string
	Empty, Sparse, Opaque bool
}

// A Type is the form in which Read gives elements. A complex one is two of Element.
type Type struct {
	Element            raw.Element
	BigEndian, Complex bool
}

// Size is the number of bytes in an element.
func (t Type) Size() int {
	if t.Complex {
		return 2 * t.Element.Size
	}
	return t.Element.Size
}

// Plain says where elements are: in slabs of equal size, each of which has its own offset, or 0 if it was never written.
type Plain struct {
	Path     string
	Version  Version
	SlabSize int64
	Offsets  []int64
}

// A Piece of a new file is some bytes, and then the elements of a dataset, unless its index is -1.
type Piece struct {
	Bytes   []byte
	Dataset int
}
