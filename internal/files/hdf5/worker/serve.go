// Package worker is the child process that calls libhdf5, which can crash or loop for ever on a damaged file.
//
// A worker is the program's own binary, started under another [Name]. This package's init then takes it over,
// so any program that reads files can be its own worker. It serves one request at a time, on one thread.
//
// Within a request, an error is a panic with a [failure], since nearly every line calls the library.
package worker

import (
	"encoding/gob"
	"fmt"
	"os"
	"os/signal"
	"syscall"
)

func init() {
	if len(os.Args) == 1 && os.Args[0] == Name {
		serve()
		syscall.Exit(0)
	}
}

func serve() {
	signal.Ignore(os.Interrupt) // some front ends send it to every descendant
	go watch()
	confine()

	socket := os.NewFile(socketDescriptor, "socket")
	requests, replies := gob.NewDecoder(socket), gob.NewEncoder(socket)
	memory := &Memory{File: os.NewFile(memoryDescriptor, "memory")}
	missing := attempt(loadLibrary)
	for {
		var r Request
		if requests.Decode(&r) != nil {
			return
		}
		if r.Op == Close {
			sessions.Remove(r.File.ID)
			continue
		}
		reply := Reply{Err: missing}
		if missing == "" {
			reply.Err = attempt(func() { answer(r, &reply, memory) })
		}
		reply.Spent = spent || missing != "" // the next worker looks again
		if replies.Encode(reply) != nil {
			return
		}
	}
}

func answer(r Request, reply *Reply, memory *Memory) {
	if r.Op == Lay {
		reply.Pieces = lay(r.Datasets)
		return
	}
	s := sessionFor(r.File)
	defer func() { reply.Version, reply.Linked = s.root.version, s.linked }()
	switch r.Op {
	case Describe:
		reply.Objects = []Object{s.describeAt(r.At, r.File.MATLAB)}
		if o := reply.Objects[0]; o.Kind == Numbers && o.Plain == nil && !r.File.MATLAB {
			reply.Elements = s.dataset(r.At).readIfSmall()
		}
	case Members:
		group := s.mustOpen(r.At)
		defer group.close()
		reply.Names = group.names()
	case List:
		reply.Objects = s.list()
	case Locate:
		reply.Objects = []Object{s.dataset(r.At).locate()}
	case Read:
		dst, err := memory.Bytes(r.Offset, r.Size)
		check(err)
		s.dataset(r.At).read(r, dst)
	}
}

// A failure ends a request, with this message.
type failure string

func fail(format string, args ...any) { panic(failure(fmt.Sprintf(format, args...))) }

func check(err error) {
	if err != nil {
		fail("%v", err)
	}
}

// spent is set once the library has failed.
var spent bool

// damaged is fail for a fault in the file.
func damaged(format string, args ...any) {
	spent = true
	fail("the file is truncated or corrupt: "+format, args...)
}

// attempt returns the failure of f, if any.
func attempt(f func()) (message string) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case failure:
			message = string(r)
		default:
			panic(r)
		}
	}()
	f()
	return ""
}
