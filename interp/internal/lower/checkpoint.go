package lower

import (
	"go/types"
	"maps"
	"reflect"

	"gokernel/interp/internal/check"
	"gokernel/interp/internal/rt"
)

// Checkpoint returns a function that takes back a cell which is compiled and installed after it.
func (l *Linker) Checkpoint() (takeBack func(*check.Cell)) {
	var places, contents []reflect.Value
	save := func(code reflect.Value) { places, contents = append(places, code), append(contents, rt.Copy(code)) }
	for key, memory := range l.storage {
		_, isFunction := key.object.(*types.Func)
		if isFunction {
			save(memory)
		}
	}
	ready, older := map[*instance]bool{}, maps.Clone(l.storage)
	for _, instances := range l.instances {
		for _, in := range instances {
			ready[in] = in.ready
			if in.ready {
				save(in.code)
			}
		}
	}
	return func(cell *check.Cell) {
		for i, place := range places {
			place.Set(contents[i])
		}
		for key, memory := range l.storage {
			_, isVariable := key.object.(*types.Var)
			if isVariable && !older[key].IsValid() {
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
