package session

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"go/types"
	"io"
	"maps"
	"slices"
	"unsafe"

	"gokernel/internal/compute/engine"
	"gokernel/internal/files/archive"
	"gokernel/internal/stored"
	"gokernel/internal/units"
	"gokernel/interp/internal/gotype"
	"gokernel/interp/internal/rt"
)

// Save writes the notebook's state, and some more members, to a file. Other goroutines pause meanwhile.
func Save(interrupt context.Context, n *Notebook, file *archive.File, extra ...archive.Member) (Summary, error) {
	resume, err := pause()
	if err != nil {
		return Summary{}, err
	}
	defer resume()
	e := &encoder{
		describer:  describer{Notebook: n, indices: map[any]int{}, cells: map[*entry]bool{}},
		arrays:     arrayWriter{interrupt: interrupt, named: map[string]bool{}},
		pieces:     pieces{encodedFrom: map[ending]uintptr{}},
		identities: map[unsafe.Pointer]*int{}, tensors: map[*engine.Value]int{},
	}
	defer func() { engine.Release(slices.Collect(maps.Keys(e.tensors))...) }()
	var doc *document
	rt.Inspect(func() { doc, err = e.document() })
	if err != nil {
		return Summary{}, err
	}
	text, err := json.Marshal(doc)
	if err != nil {
		return Summary{}, err
	}
	if len(text) > largestDocument {
		return Summary{}, fmt.Errorf("the values other than tensors and slices of numbers take %s, and a session may have %s",
			units.Format(int64(len(text))), units.Format(largestDocument))
	}
	member := archive.Member{Name: documentName, Size: int64(len(text)), Write: func(w io.Writer) error {
		_, err := w.Write(text)
		return err
	}}
	e.summary.Names, e.summary.Tensors = declared(n.Names.Objects()), len(doc.Tensors)
	e.summary.Written, err = file.Save(slices.Concat(e.arrays.members, extra, []archive.Member{member}))
	return e.summary, err
}

func pause() (resume func(), err error) {
	resume, ok := rt.Pause(nil)
	if !ok {
		return nil, errors.New("a session cannot be saved or loaded during an estimate")
	}
	rt.AwaitPause()
	return resume, nil
}

func (e *encoder) document() (*document, error) {
	doc := &document{header: header{formatName, formatVersion}, Names: map[string]int{}, Settings: map[string]string{}}
	for _, object := range e.Names.Objects() {
		if binder := e.Journal.binders[object]; binder != nil {
			doc.Names[object.Name()], e.cells[binder] = binder.ID, true
		}
	}
	if err := e.addVariables(); err != nil {
		return nil, err
	}
	for i := 0; i < len(e.queue); i++ {
		if err := e.arrays.interrupt.Err(); err != nil {
			return nil, err
		}
		e.queue[i]()
	}
	e.joinPieces()
	for _, g := range rt.Goroutines() {
		e.lose(&trail{step: fmt.Sprint("goroutine ", g.Number)}, unkeepable(fmt.Sprint("started at ", g.Started)))
	}
	for name, setting := range stored.Settings() {
		doc.Settings[name] = setting.Get()
	}
	doc.Cells = e.Journal.cells(e.cells)
	doc.Packages, doc.Types, doc.Objects, doc.Tensors, doc.Lost = e.Journal.packagesOf(doc.Cells), e.types, e.objects, e.specs, e.summary.Lost
	return doc, nil
}

// addVariables includes those that have lost their names, if older functions have given them values since.
func (e *encoder) addVariables() error {
	names := e.Names
	for _, variable := range slices.Concat(names.Variables(), names.PackageVariables()) {
		memory, err := e.Linker.Variable(variable)
		if err != nil {
			return err
		}
		t, label := slotType{memory.Type(), variable.Type()}, variable.Name()
		if !gotype.InNotebook(variable) {
			label = variable.Pkg().Name() + "." + label
		} else if names.Lookup(label) != types.Object(variable) && isZero(t, addressOf(memory)) {
			continue
		}
		n, err := e.name(variable)
		if err != nil {
			e.lose(&trail{step: label}, err)
			continue
		}
		e.addVariable(n, t, addressOf(memory), &trail{step: label})
	}
	return nil
}

// declared counts the objects that are not imports.
func declared(objects []types.Object) int { return len(slices.DeleteFunc(objects, isImport)) }

func isImport(object types.Object) bool {
	_, is := object.(*types.PkgName)
	return is
}
