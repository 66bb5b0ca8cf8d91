// Package hdf5 reads and writes HDF5 files, with libhdf5.
//
// The library is loaded at run time, and only by child processes (see package worker), so a damaged
// file costs no more than one of those. They decode blocks of a dataset into shared memory, from which
// this side converts and places them. Elements that lie plainly in a file are read from here.
package hdf5

import (
	"errors"
	"path"

	"gokernel/internal/files/format"
	"gokernel/internal/files/hdf5/worker"
)

const signature = "\x89HDF\r\n\x1a\n"

// Format implements [format.ArchiveWriter] and [format.Searcher].
type Format struct{}

// Name implements [format.Format].
func (Format) Name() string { return "HDF5" }

// Match takes only the first half of the signature, so that a file that was mangled as text is called corrupt.
func (Format) Match(head []byte) format.Match { return format.MatchMagic(head, signature[:4]) }

// Search looks for the signature after a user block, whose size is a power of two.
func (Format) Search(f format.Source) bool {
	for offset := int64(512); offset < f.Size; offset *= 2 {
		if b, _ := f.Bytes("the signature", offset, int64(len(signature))); string(b) == signature {
			return true
		}
	}
	return false
}

// List implements [format.Format].
func (Format) List(f format.Source) ([]format.Entry, error) {
	file, err := Open(f, false)
	if err != nil {
		return nil, err
	}
	return format.Deferred(tree{file}), nil
}

// tree implements [format.Tree], with datasets' paths as names.
type tree struct{ *File }

func (t tree) Lookup(name string) (format.Entry, bool) {
	at := Location{Path: name}
	o, err := t.Describe(at)
	if err != nil {
		o = Object{Kind: worker.Unreadable, Why: err.Error()}
	}
	return t.entry(at, o), o.Kind != worker.Absent
}

func (t tree) Top() ([]format.Entry, error) { return t.All() }

func (t tree) All() ([]format.Entry, error) {
	reply, err := t.ask(worker.List, Location{})
	entries := make([]format.Entry, len(reply.Objects))
	for i, o := range reply.Objects {
		at := Location{Path: o.Name}
		t.described[at], entries[i] = o, t.entry(at, o)
	}
	return entries, err
}

func (t tree) entry(at Location, o Object) format.Entry {
	return format.Entry{Name: at.Path, Describe: func() (format.Stored, error) {
		switch o.Kind {
		case worker.Numbers:
			return t.Array(at, o).Stored(), nil
		case worker.Unreadable:
			return format.Stored{}, errors.New(o.Why)
		case worker.Group:
			return format.Stored{}, t.groupError(at)
		}
		return format.Stored{}, &format.NotNumericError{What: o.Why, Advice: "save its numbers as a dataset of their own"}
	}}
}

func (t tree) groupError(at Location) error {
	names, err := t.Members(at)
	if err != nil {
		return err
	}
	for i, name := range names {
		names[i] = path.Join(at.Path, name)
	}
	return format.ContainerError("a group", names)
}
