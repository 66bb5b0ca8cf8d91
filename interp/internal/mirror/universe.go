package mirror

import (
	"go/types"
	"reflect"
	"sync"

	"golang.org/x/tools/go/types/typeutil"

	"gokernel/interp/internal/gotype"
	"gokernel/interp/internal/mirror/internal/abi"
)

// Host answers what only the evaluator knows.
type Host interface {
	// Compiled gives the reflect type of a named type from a compiled package.
	// It is never asked about interpreted types, instances of generic ones, or error.
	Compiled(*types.Named) (reflect.Type, error)
	// Method gives the variable that holds a notebook method's current code: an
	// addressable func value whose type is the layout of the signature with the
	// receiver as first parameter. It is read at each call, and may be nil
	// until the first.
	Method(*types.Func) reflect.Value
}

// A Universe holds the run-time types of one notebook.
type Universe struct {
	host Host

	// These belong to the compiling goroutine.
	layouts       typeutil.Map // to reflect.Type
	shapes        typeutil.Map // from structs to reflect.Type
	types         typeutil.Map // to *Type
	forgedLayouts int

	owners          sync.Map // from every dynamic type there has been to its *Type
	compiledMethods sync.Map // from a compiled reflect.Type to its methodSet

	standIns map[standInKey]reflect.Value // fixed before any type is made
}

// New returns an empty universe. It fails if the Go runtime is not one whose
// type descriptors it can write.
func New(host Host) (*Universe, error) {
	if err := abi.Check(); err != nil {
		return nil, err
	}
	return &Universe{host: host, standIns: map[standInKey]reflect.Value{}}, nil
}

// Close lets the notebook's code be collected, which its stubs would keep for ever. No method of its types may be called afterwards.
func (u *Universe) Close() {
	u.types.Iterate(func(_ types.Type, t any) {
		for _, f := range t.(*Type).forwarders {
			f.route.Store(nil)
			f.source = nil
		}
	})
}

// owner gives the Type that has or once had the given dynamic type, or nil.
func (u *Universe) owner(dynamic reflect.Type) *Type {
	entry, _ := u.owners.Load(dynamic)
	t, _ := entry.(*Type)
	return t
}

// canonical resolves an alias, and gives an untyped type its default.
func canonical(t types.Type) types.Type { return types.Default(types.Unalias(t)) }

// isCompiled reports whether t is a named type that has a compiled descriptor, which no instance of a generic type has.
func isCompiled(t types.Type) bool {
	named, ok := types.Unalias(t).(*types.Named)
	return ok && !gotype.Interpreted(named.Obj()) && named.TypeArgs().Len() == 0
}

// interpretedPaths holds the paths of the interpreted packages that types have been forged for.
var interpretedPaths sync.Map

// pathOf gives the path of obj's package, and remembers whether it is an interpreted one.
func pathOf(obj types.Object) string {
	if gotype.Interpreted(obj) {
		interpretedPaths.Store(obj.Pkg().Path(), true)
	}
	return obj.Pkg().Path()
}

func isInterpreted(path string) bool {
	_, ok := interpretedPaths.Load(path)
	return ok
}

// privateTo gives the path of obj's package if obj is unexported.
func privateTo(obj types.Object) string {
	if obj.Exported() {
		return ""
	}
	return pathOf(obj)
}
