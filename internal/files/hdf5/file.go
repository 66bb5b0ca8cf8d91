package hdf5

import (
	"errors"
	"os"
	"sync/atomic"

	"gokernel/internal/files/format"
	"gokernel/internal/files/hdf5/worker"
)

type (
	// Location names an object.
	Location = worker.Location
	// Object describes a group or a dataset.
	Object = worker.Object
)

// A File is open until its source is closed. It is not safe for concurrent use.
type File struct {
	remote  worker.File
	version worker.Version // when it was opened
	// steady means that any change to what has been read would show in the version.
	steady    bool
	poll      func()
	described map[Location]Object
	slabs     map[Location]slabs
	ahead     frames
	decoded   int // bytes, by filters
	source    *os.File
	linked    *os.File // the last other file that was read from here, or nil
}

var lastID atomic.Uint64

// Open checks that the library can open f. With matlab, objects have the attributes of MAT v7.3.
func Open(f format.Source, matlab bool) (*File, error) {
	if f.Path == "" || f.File == nil {
		return nil, errors.New("HDF5 and MAT v7.3 can only be read from a file of their own")
	}
	file := &File{remote: worker.File{ID: lastID.Add(1), Path: f.Path, MATLAB: matlab}, poll: f.Poll, source: f.File}
	file.described, file.slabs = map[Location]Object{}, map[Location]slabs{}
	f.OnClose(file.close)
	if file.resume(worker.VersionOf(f.Info)) {
		return file, nil
	}
	reply, err := file.ask(worker.Open, Location{})
	file.remote.Inode, file.version = reply.Version.Inode, reply.Version
	file.steady = err == nil && settled(reply.Version)
	return file, err
}

func (f *File) close() {
	f.linked.Close()
	if f.steady {
		linger(f.remote, f.version)
	} else {
		closeEverywhere(f.remote.ID)
	}
}

func (f *File) ask(op worker.Op, at Location) (worker.Reply, error) {
	reply, err := ask(worker.Request{Op: op, File: f.remote, At: at}, f.poll)
	f.steady = f.steady && err == nil && !reply.Linked // the version says nothing of other files
	return reply, err
}

// Describe gives an object of the kind Absent if there is none.
func (f *File) Describe(at Location) (Object, error) {
	if o, known := f.described[at]; known {
		return o, nil
	}
	reply, err := f.ask(worker.Describe, at)
	if err != nil {
		return Object{}, err
	}
	o := reply.Objects[0]
	f.described[at] = o
	if len(reply.Elements) > 0 {
		f.ahead = frames{at: at, count: o.Shape[0], data: reply.Elements}
	}
	return o, nil
}

// Members gives the names in a group, in alphabetical order.
func (f *File) Members(group Location) ([]string, error) {
	reply, err := f.ask(worker.Members, group)
	return reply.Names, err
}
