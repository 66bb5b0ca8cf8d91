package session

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"go/types"
	"io"
	"io/fs"
	"maps"
	"runtime"
	"slices"

	"gokernel/internal/compute/engine"
	"gokernel/internal/files/archive"
	"gokernel/internal/stored"
	"gokernel/internal/units"
	"gokernel/interp/internal/check"
	"gokernel/interp/internal/rt"
)

// Load adds a session's names to the notebook, in place of any that it has too. If that fails, nothing
// has changed, unless the error is a *ChangedPackageError.
func Load(interrupt context.Context, n *Notebook, from *archive.Reader) (Summary, error) {
	doc, err := readDocument(from)
	if err != nil {
		return Summary{}, err
	}
	resume, err := pause()
	if err != nil {
		return Summary{}, err
	}
	defer resume()
	d := &decoder{
		resolver: resolver{Notebook: n, cells: map[int]*replayed{}, packages: map[int]*check.SourcePackage{}},
		arrays:   arrayReader{interrupt, from},
	}
	defer func() { engine.Release(d.tensors...) }()
	restoreNames, restoreCode, restoreJournal := n.Names.Checkpoint(), n.Linker.Checkpoint(), n.Journal.Checkpoint()
	d.replaying, d.changed = n.Names.Replay(), changedPackages(doc)
	var done []*check.Cell
	settings, err := d.decode(doc, &done)
	if err != nil {
		restoreNames()
		restoreJournal()
		for _, cell := range slices.Backward(done) {
			restoreCode(cell)
		}
		return Summary{}, err
	}
	for _, apply := range settings {
		apply()
	}
	return d.commit(doc)
}

func readDocument(from *archive.Reader) (*document, error) {
	content, size, err := from.Member(documentName)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("it is not a session, since it has no %s", documentName)
	case err != nil:
		return nil, err
	case size > largestDocument:
		return nil, fmt.Errorf("its %s takes %s, and a session may have %s", documentName, units.Format(size), units.Format(largestDocument))
	}
	text, err := io.ReadAll(content)
	if err != nil {
		return nil, err
	}
	var doc document
	if err := json.Unmarshal(text, &doc.header); err != nil { // alone, since the rest may differ in another version
		return nil, damaged("%w", err)
	}
	if doc.Format != formatName || doc.Version < 1 {
		return nil, errors.New("it is not a session")
	}
	if doc.Version > formatVersion {
		return nil, fmt.Errorf("it has version %d of the format, from a newer gokernel; this one reads up to version %d", doc.Version, formatVersion)
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&doc); err != nil {
		return nil, damaged("%w", err)
	}
	return &doc, nil
}

// decode does all that can fail. It changes declarations, but no variable.
func (d *decoder) decode(doc *document, done *[]*check.Cell) (settings []func(), err error) {
	defer func() {
		switch failure := recover().(type) {
		case nil:
		case runtime.Error:
			err = damaged("%w", failure)
		case error:
			err = failure
		default:
			err = damaged("%v", failure)
		}
	}()
	for name, setting := range stored.Settings() {
		if text, ok := doc.Settings[name]; ok {
			settings = append(settings, must(setting.Parse(text)))
		}
	}
	require(d.replay(d.arrays.interrupt, doc, done))
	require(d.addTypes(doc.Types))
	for _, identifier := range slices.Sorted(maps.Keys(doc.Names)) {
		d.named = append(d.named, must(d.resolver.object(name{Cell: doc.Names[identifier], Name: identifier})))
	}
	if len(*done) == 0 {
		return settings, nil
	}
	latest := (*done)[len(*done)-1]
	for _, spec := range doc.Tensors {
		d.tensors = append(d.tensors, must(d.arrays.tensor(spec)))
	}
	for _, spec := range doc.Objects {
		d.objects = append(d.objects, d.makeObject(spec, latest))
	}
	for _, o := range d.objects {
		d.fill(o)
	}
	return settings, d.Linker.CompileWanted(latest)
}

func (d *decoder) commit(doc *document) (Summary, error) {
	depends, paths := func(types.Object) bool { return false }, d.changed
	if len(paths) > 0 {
		dependence := d.dependence()
		depends, paths = dependence.ofName, dependence.paths
	}
	var left []string
	var loaded, all []types.Object
	for _, object := range d.named {
		own := d.replaying.Before(object.Name())
		switch {
		case isImport(object) && own != nil && !isImport(own): // which may have been made on first use, and is not worth a variable
		case depends(object):
			left = append(left, object.Name())
		default:
			loaded = append(loaded, object)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(d.cells)) {
		all = slices.AppendSeq(all, maps.Values(d.cells[id].objects))
	}
	assigned := slices.DeleteFunc(slices.Clone(d.objects), func(o *loadedObject) bool { return o.variable == nil || depends(o.variable) })
	d.Forget(d.replaying.End(all, loaded, paths)...)
	for _, o := range d.objects {
		for _, target := range o.refers {
			if target.variable != nil { // what is loaded is not private, so neither is a variable that it points into
				d.Linker.Private.Share(target.element.at(target.start).Addr())
			}
		}
	}
	for _, o := range assigned {
		memory := o.element.at(o.start)
		d.Linker.Private.Zero(memory)
		rt.Inspect(func() { memory.Set(o.staged) })
	}
	summary := Summary{Names: declared(loaded), Tensors: len(d.tensors), Lost: doc.Lost}
	for _, v := range d.tensors {
		summary.Bytes += int64(v.Len()) * int64(v.Type().Size())
	}
	if len(left) > 0 {
		return summary, &ChangedPackageError{d.changed, left}
	}
	return summary, nil
}
