package lower

import (
	"go/types"
	"maps"
	"reflect"

	"gokernel/interp/internal/check"
	"gokernel/interp/internal/rt"
	"gokernel/interp/internal/stride"
)

// A twinning is the part of a unit that lowers a function again, with probes, for an estimate.
type twinning struct {
	variables []reflect.Value // pointers to all that the code names
	headers   map[*loop]*stride.Probe
	carried   map[any]*stride.Probe // by phi
}

// twinOf gives a function's rt.Function.Twin, which is nil within a twin. It keeps nothing of the unit's code.
func (u *unit) twinOf(next queued) func() (*rt.Function, []reflect.Value, error) {
	if u.twin != nil {
		return nil
	}
	l, cell, show, name := u.Linker, u.cell, u.show, u.functions[next.source].Name
	return func() (twin *rt.Function, variables []reflect.Value, err error) {
		t := &twinning{headers: map[*loop]*stride.Probe{}, carried: map[any]*stride.Probe{}}
		program, err := l.compile(cell, func(u *unit) {
			u.twin, u.show = t, show
			u.enter(next.within, next.within.Decl.Name.Pos())
			twin = &rt.Function{
				Name: name, Cell: next.within.Source, Wrapper: next.source.Syntax() == nil, Type: u.layout(plainSignature(next.source.Signature)),
			}
			u.functions[next.source], u.queue = twin, append(u.queue, queued{next.source, next.within})
		})
		if err != nil {
			return nil, nil, err
		}
		program.Install()
		return twin, t.variables, nil
	}
}

// Checkpoint returns a function that takes back a cell which is compiled and installed after it.
func (l *Linker) Checkpoint() (takeBack func(*check.Cell)) {
	var places, contents []reflect.Value
	save := func(code reflect.Value) { places, contents = append(places, code), append(contents, rt.Copy(code)) }
	for key, memory := range l.storage {
		if _, isFunction := key.object.(*types.Func); isFunction {
			save(memory)
		}
	}
	ready, older := map[*instance]bool{}, maps.Clone(l.storage)
	for _, instances := range l.instances {
		for _, in := range instances {
			if ready[in] = in.ready; in.ready {
				save(in.code)
			}
		}
	}
	return func(cell *check.Cell) {
		for i, place := range places {
			place.Set(contents[i])
		}
		for key, memory := range l.storage {
			if _, isVariable := key.object.(*types.Var); isVariable && !older[key].IsValid() {
				memory.SetZero()
			}
		}
		for _, instances := range l.instances {
			for _, in := range instances {
				if in.ready && !ready[in] { // it may be of a definition that is being taken back
					in.ready = false
					l.want(in)
				}
			}
		}
		l.Discard(cell)
	}
}
