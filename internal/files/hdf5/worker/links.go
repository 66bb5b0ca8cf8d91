package worker

import (
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"gokernel/internal/files/format"
)

// Links are followed here, one at a time, because the library would follow an external one anywhere.

// An object is an open group, dataset or named type.
type object struct {
	id   id
	file *file
}

// H5I_type_t.
const groupObject, datasetObject = 2, 5

// H5L_type_t.
const hardLink, softLink, externalLink = 0, 1, 64

// linkInfo is H5L_info_t, and H5L_info2_t.
type linkInfo struct {
	kind int32
	_    [20]byte
	size uintptr // of a soft or external link's value
	_    uintptr
}

const objectReference = 0 // H5R_OBJECT

func (o *object) close() { release(o.id) }

func (o *object) is(kind int) bool { return call("H5Iget_type", o.id) == kind }

// reference gives the object's address, in the one way that is the same in every release.
func (o *object) reference() (address uint64) {
	call("H5Rcreate", uintptr(unsafe.Pointer(&address)), o.id, uintptr(cString(".")), objectReference, ^id(0))
	return address
}

// An objectKey is the same under all of an object's names.
type objectKey struct {
	file      Inode
	reference uint64
}

func (o *object) key() objectKey { return objectKey{o.file.version.Inode, o.reference()} }

func (f *file) dereference(address uint64, access id) *object {
	return &object{call64("H5Rdereference2", f.id, access, objectReference, uintptr(unsafe.Pointer(&address))), f}
}

func (f *file) top() *object { return &object{f.id, f} }

func (s *session) open(at Location) (*object, bool) {
	start := s.root.top()
	if at.Reference != 0 {
		start = s.root.dereference(at.Reference, defaults)
		defer start.close()
	}
	return start.walk(at.Path, new(int))
}

func (s *session) mustOpen(at Location) *object {
	o, found := s.open(at)
	if !found {
		fail("it has been removed since the file was opened")
	}
	return o
}

// walk opens what a path names, if anything. hops counts the soft and external links that it follows.
func (o *object) walk(path string, hops *int) (_ *object, found bool) {
	if strings.HasPrefix(path, "/") {
		o = o.file.top()
	}
	names := slices.DeleteFunc(strings.Split(path, "/"), func(name string) bool { return name == "" || name == "." })
	if len(names) == 0 {
		return &object{call64("H5Oopen", o.id, uintptr(cString(".")), defaults), o.file}, true
	}
	for i, name := range names {
		if i > 0 {
			defer o.close()
		}
		if o.id != o.file.id && !o.is(groupObject) || call("H5Lexists", o.id, uintptr(cString(name)), defaults) == 0 {
			return nil, false
		}
		o = o.follow(name, hops)
	}
	return o, true
}

func (o *object) link(name string) (info linkInfo) {
	call("H5Lget_info", o.id, uintptr(cString(name)), uintptr(unsafe.Pointer(&info)), defaults)
	return info
}

// follow opens the target of one of a group's links.
func (o *object) follow(name string, hops *int) *object {
	const mostHops, longestValue = 16, 1 << 17
	info := o.link(name)
	if info.kind == hardLink {
		return &object{call64("H5Oopen", o.id, uintptr(cString(name)), defaults), o.file}
	}
	if info.kind != softLink && info.kind != externalLink || info.size == 0 || info.size > longestValue {
		damaged("the link %q is of no known kind", name)
	}
	*hops++
	if *hops > mostHops {
		fail("it is a link that leads round in a circle, or through more than %d others", mostHops)
	}
	value := make([]byte, info.size)
	call("H5Lget_val", o.id, uintptr(cString(name)), uintptr(first(value)), info.size, defaults)
	path, where := string(value), "the file"
	if info.kind == externalLink { // a byte of flags, the file's name, and the path
		where, path, _ = strings.Cut(path[1:], "\x00")
		o = o.file.openSibling(where).top()
	}
	path, _, _ = strings.Cut(path, "\x00")
	target, found := o.walk(path, hops)
	if !found {
		fail("it is a link to %q, which is not in %s", path, where)
	}
	return target
}

var (
	noteName uintptr
	noted    []string
)

func onName(_ id, name *byte, _, _ uintptr) int32 {
	noted = append(noted, unix.BytePtrToString(name))
	if len(noted) > format.MaxEntries {
		return 1 // stops the iteration
	}
	steps.Add(1)
	return 0
}

// names lists a group's links, in alphabetical order.
func (o *object) names() []string {
	const byName, anyOrder = 0, 2
	noted = nil
	if call("H5Literate", o.id, byName, anyOrder, 0, noteName, 0) != 0 {
		check(format.ErrTooMany)
	}
	slices.Sort(noted)
	return noted
}
