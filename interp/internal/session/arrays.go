package session

import (
	"bytes"
	"context"
	"fmt"
	"hash/maphash"
	"io"
	"reflect"
	"unsafe"

	"gokernel/internal/compute/engine"
	"gokernel/internal/files/archive"
	"gokernel/internal/files/npy"
	"gokernel/internal/files/raw"
	"gokernel/internal/memory"
	"gokernel/internal/units"
)

// transferSize is enough for a GPU to copy at its full rate, and soon over at an interrupt.
const transferSize = 16 * units.MiB

// numberElement reports false for a type that is not a number.
func numberElement(t reflect.Type) (raw.Element, bool) {
	e, zero := raw.Element{Size: int(t.Size())}, reflect.Zero(t)
	switch {
	case t.Kind() == reflect.Bool:
		e.Kind = 'b'
	case zero.CanInt():
		e.Kind = 'i'
	case zero.CanUint():
		e.Kind = 'u'
	case zero.CanFloat():
		e.Kind = 'f'
	case zero.CanComplex():
		e.Kind = 'c'
	}
	return e, e.Kind != 0
}

// An arrayWriter collects a session's .npy files. Each has a name that only the same bytes ever get, so a later save can skip it.
type arrayWriter struct {
	interrupt context.Context
	members   []archive.Member
	named     map[string]bool
	buffer    []byte
}

var contentSeeds = [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}

func (w *arrayWriter) addNumbers(e raw.Element, address unsafe.Pointer, length int) string {
	data := unsafe.Slice((*byte)(address), length*e.Size)
	name := fmt.Sprintf("numbers/%c%d-%016x%016x.npy", e.Kind, e.Size, maphash.Bytes(contentSeeds[0], data), maphash.Bytes(contentSeeds[1], data))
	w.add(name, npy.Header(e, []int{length}), int64(len(data)), bytes.NewReader(data))
	return name
}

func (w *arrayWriter) addTensor(v *engine.Value) (name string, size int64) {
	name, size = fmt.Sprintf("tensors/%d.npy", v.ID()), int64(v.Len())*int64(v.Type().Size())
	w.add(name, npy.Header(raw.ElementOf(v.Type()), v.Shape()), size, engine.NewReader(v))
	return name, size
}

func (w *arrayWriter) add(name string, header []byte, size int64, data io.Reader) {
	if w.named[name] {
		return
	}
	w.named[name] = true
	w.members = append(w.members, archive.Member{Name: name, Size: int64(len(header)) + size, Lasting: true, Write: func(to io.Writer) error {
		_, err := to.Write(header)
		for left := size; left > 0 && err == nil; left -= transferSize {
			if n := int(min(left, transferSize)); len(w.buffer) < n {
				w.buffer = make([]byte, n)
			}
			chunk := w.buffer[:min(left, transferSize)]
			if err = readUnless(w.interrupt, data, chunk); err == nil {
				_, err = to.Write(chunk)
			}
		}
		return err
	}})
}

func readUnless(interrupt context.Context, from io.Reader, to []byte) (err error) {
	for done := 0; done < len(to) && err == nil; done += transferSize {
		if err = interrupt.Err(); err == nil {
			_, err = io.ReadFull(from, to[done:min(done+transferSize, len(to))])
		}
	}
	return err
}

// An arrayReader reads what an arrayWriter has written.
type arrayReader struct {
	interrupt context.Context
	*archive.Reader
}

// open checks that a file has as many bytes as its header says. Read then fills that many.
func (r arrayReader) open(name string) (layout raw.Dense, read func([]byte) error, err error) {
	content, size, err := r.Member(name)
	if err != nil {
		return layout, nil, err
	}
	layout, consumed, err := npy.ReadHeader(content)
	if err != nil {
		return layout, nil, damaged("%s: %w", name, err)
	}
	if layout.BigEndian || layout.ColumnMajor || consumed+layout.StoredSize() != size {
		return layout, nil, damaged("%s is not as it was saved", name)
	}
	return layout, func(to []byte) error {
		if err := readUnless(r.interrupt, content, to); err != nil {
			return err
		}
		_, err := io.Copy(io.Discard, content) // its end brings the checksum's verdict
		return err
	}, nil
}

func (r arrayReader) numbers(name string, e raw.Element, address unsafe.Pointer, length int) error {
	layout, read, err := r.open(name)
	if err != nil {
		return err
	}
	if layout.Element != e || len(layout.Shape) != 1 || layout.Shape[0] != length {
		return damaged("%s does not fit its place", name)
	}
	return read(unsafe.Slice((*byte)(address), length*e.Size))
}

// tensor's result must be released.
func (r arrayReader) tensor(spec tensorSpec) (*engine.Value, error) {
	layout, read, err := r.open(spec.File)
	if err != nil {
		return nil, err
	}
	if d := layout.Convert.To; raw.ElementOf(d) == layout.Element {
		return engine.Restore(spec.Host, d, layout.Shape, memory.Origin{Cell: spec.Cell, Line: spec.Line}, read)
	}
	return nil, damaged("%s has a type that no tensor has", spec.File)
}
