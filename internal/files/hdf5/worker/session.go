package worker

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"unsafe"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// A session is what is open for one File. It can be dropped at any time between requests.
type session struct {
	id     uint64
	root   *file
	files  map[string]*file // the root, and those that it names, by path
	linked bool
}

// A file is open in the library.
type file struct {
	id         id
	path       string
	descriptor int
	version    Version
	session    *session
}

type datasetKey struct {
	session uint64
	at      Location
}

// What stays open. Each dataset may have a cache of chunks.
var (
	sessions, _ = simplelru.NewLRU(64, func(_ uint64, s *session) { s.close() })
	datasets, _ = simplelru.NewLRU(16, func(_ datasetKey, d *dataset) { d.close() })
)

func sessionFor(f File) *session {
	s, ok := sessions.Get(f.ID)
	if ok && s.root.current() == s.root.version {
		return s
	}
	sessions.Remove(f.ID) // what the library has cached is out of date
	s = &session{id: f.ID, files: map[string]*file{}}
	s.root = s.file(f.Path)
	if f.Inode != (Inode{}) && f.Inode != s.root.version.Inode {
		s.close()
		fail("it has been replaced since it was opened")
	}
	sessions.Add(f.ID, s)
	return s
}

func (s *session) close() {
	for _, key := range datasets.Keys() {
		if key.session == s.id {
			datasets.Remove(key)
		}
	}
	for _, f := range s.files {
		release(f.id)
		openFiles--
	}
}

func (s *session) file(path string) *file {
	if s.files[path] != nil {
		return s.files[path]
	}
	info, err := os.Stat(path)
	check(withoutPath(err))
	if !info.Mode().IsRegular() {
		fail("it is not a regular file")
	}
	s.dropOutdated(VersionOf(info))

	f := &file{id: openFile(path), path: path, session: s}
	s.files[path] = f
	openFiles++
	allowMemory(0)
	var descriptor *int32
	call("H5Fget_vfd_handle", f.id, defaults, uintptr(unsafe.Pointer(&descriptor)))
	f.descriptor = int(*descriptor)
	f.version = f.current()
	return f
}

// dropOutdated closes older versions of a file, with which the library would share its cache.
func (s *session) dropOutdated(now Version) {
	for _, other := range sessions.Values() {
		for _, f := range other.files {
			if other != s && f.version.Inode == now.Inode && f.version != now {
				sessions.Remove(other.id)
			}
		}
	}
}

// openFile also takes a file that is marked as open for writing, as it was last flushed.
func openFile(path string) (opened id) {
	const readOnly, whileWritten = 0, 0x40 // the second is H5F_ACC_SWMR_READ
	wasSpent := spent
	try := func(mode, access id) string {
		spent = wasSpent
		return attempt(func() { opened = call64("H5Fopen", uintptr(cString(path)), mode, access) })
	}
	err := try(readOnly, defaults)
	if strings.Contains(err, "already open for write") {
		err = try(whileWritten, defaults)
	}
	if strings.Contains(err, "not already open for SWMR") {
		access := call64("H5Pcreate", global("H5P_CLS_FILE_ACCESS_ID"))
		defer release(access)
		call("H5Pset", access, uintptr(cString("clear_status_flags")), uintptr(first([]int32{1}))) // as h5clear does, but only in memory
		err = try(readOnly, access)
	}
	if err != "" {
		panic(failure(err))
	}
	return opened
}

func (f *file) current() Version {
	var status syscall.Stat_t
	check(syscall.Fstat(f.descriptor, &status))
	return version(&status)
}

// sibling returns the path of a file that f names, which must be a regular one in f's folder or below it.
// Where the library opens such a file by itself, this is the one that it finds first.
func (f *file) sibling(name string) string {
	f.session.linked = true
	folder, _ := filepath.Split(f.path)
	path := folder + name // not cleaned, since a link may precede a ".."
	if filepath.IsAbs(name) {
		path = name
		if _, err := os.Stat(name); errors.Is(err, fs.ErrNotExist) { // the files have been moved together
			path = folder + filepath.Base(name)
		}
	}
	outside := func() {
		fail("it refers to the file %q, and only files in the folder of %s are opened", name, filepath.Base(f.path))
	}
	target, err := filepath.EvalSymlinks(path)
	if err != nil && !filepath.IsAbs(name) && !filepath.IsLocal(name) {
		outside()
	}
	if err != nil {
		fail("it needs the file %q: %v", name, withoutPath(err))
	}
	home, err := filepath.EvalSymlinks(folder)
	check(err)
	if relative, err := filepath.Rel(home, target); err != nil || !filepath.IsLocal(relative) {
		outside()
	}
	if info, err := os.Stat(target); err != nil || !info.Mode().IsRegular() {
		fail("it needs %q, which is not a regular file", name)
	}
	return path
}

// openSibling opens an HDF5 file that f names.
func (f *file) openSibling(name string) (other *file) {
	path := f.sibling(name)
	if err := attempt(func() { other = f.session.file(path) }); err != "" {
		fail("it needs the file %q: %s", name, err)
	}
	return other
}

func withoutPath(err error) error {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		return inner.Err
	}
	return err
}
