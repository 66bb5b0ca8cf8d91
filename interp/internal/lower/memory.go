package lower

import (
	"errors"
	"go/types"
	"reflect"

	"golang.org/x/tools/go/ssa"

	"gokernel/internal/units"
	"gokernel/interp/internal/gotype"
	"gokernel/interp/internal/rt"
)

// smallLocal is the size in bytes up to which plain code keeps a local variable among its registers.
const smallLocal = 1024

func (f *function) emitAlloc(in *ssa.Alloc) {
	t := f.layout(pointee(in))
	switch {
	case !in.Heap && rt.Contains(t):
		f.count++
		slot := f.count
		f.compute(in, withFrame(), func(in []reflect.Value) reflect.Value { return frameIn(in).Local(slot, t) })
	case t.Size() >= units.MiB: // which includes make with a constant length
		f.setSite(f.here())
		f.compute(in, nil, func([]reflect.Value) reflect.Value { return rt.New(t) })
	case !in.Heap && f.inPlainCode() && t.Size() <= smallLocal && !rt.Leads(t):
		f.emit(op{code: opNative, results: []operand{f.use(in), f.temporary(t)}, args: []operand{f.zero(t)}, bind: bindLocal})
	default:
		f.compute(in, nil, func([]reflect.Value) reflect.Value { return reflect.New(t) })
	}
	f.declareResults(in)
}

// checkNotNil emits the check, unless it is known to pass.
func (f *function) checkNotNil(v ssa.Value) {
	switch v.(type) {
	case *ssa.Alloc, *ssa.Global, *ssa.FieldAddr, *ssa.IndexAddr, *ssa.MakeClosure:
		return
	case *ssa.FreeVar:
		if !f.lowered.Wrapper { // whose free variable is a receiver, and not a variable's address
			return
		}
	}
	if f.notNil[v] {
		return
	}
	f.notNil[v] = true
	f.emit(op{code: opNative, args: f.uses(v), site: f.siteNumber(f.here()), bind: bindNilCheck})
}

func (f *function) emitLoad(in *ssa.UnOp) {
	if f.use(in.X).typ == rt.TensorType {
		panic(refusal{errors.New("a tensor cannot be copied; pass the *tensor.Tensor, which never changes")})
	}
	f.checkNotNil(in.X)
	f.load(f.use(in), f.use(in.X))
}

func (f *function) load(result, place operand) { f.assign(result, op{code: opLoad}, place) }

func (f *function) emitStore(in *ssa.Store) {
	if field, ok := in.Addr.(*ssa.FieldAddr); ok && pointee(field.X).Underlying().(*types.Struct).Field(field.Field).Name() == "_" {
		return
	}
	place, value := f.use(in.Addr), f.use(in.Val)
	if place.typ == rt.TensorType {
		panic(refusal{errors.New("a tensor cannot be overwritten; assign to the variable that points to it")})
	}
	f.checkNotNil(in.Addr)
	store := func(how func(frame *rt.Frame, place, value reflect.Value)) {
		f.perform([]operand{place, value}, func(frame *rt.Frame, in []reflect.Value) { how(frame, in[0].Elem(), in[1]) })
	}
	logged, leads := f.isLogged(in, in.Addr) && value.typ.Size() > 0, rt.Leads(value.typ)
	switch {
	case leads && !logged:
		store((*rt.Frame).Store)
	case leads && f.vacates(in):
		f.setSite(f.here())
		store((*rt.Frame).Vacate)
	case value.typ == rt.TensorType:
		f.emit(op{code: opNative, args: []operand{place, value}, bind: replaceTensor(isNotebookVariable(in.Addr))})
	case logged && isNotebookVariable(in.Addr) && !f.inScalarLoop():
		store((*rt.Frame).Assign)
		if !leads && f.inPlainCode() {
			f.shortcut(bindAssign, 0)
		}
	case leads:
		store((*rt.Frame).Replace)
		if f.inPlainCode() {
			f.shortcut(bindReplace, 0)
		}
	default:
		plain := op{code: opStore, args: []operand{place, value}}
		if logged && !f.loggedBeforeLoop(in) {
			plain.do = statement(logPlace)
		}
		f.emit(plain)
	}
}

func isNotebookVariable(address ssa.Value) bool {
	global, ok := address.(*ssa.Global)
	return ok && gotype.Interpreted(global.Object())
}

func (f *function) emitFieldAddress(in *ssa.FieldAddr) {
	x := f.use(in.X)
	f.assign(f.use(in), op{code: opField, number: int(x.typ.Elem().Field(in.Field).Offset), site: f.siteNumber(f.here())}, x)
}

func (f *function) emitField(in *ssa.Field) {
	x := f.use(in.X)
	f.assign(f.use(in), op{code: opPart, number: int(x.typ.Field(in.Field).Offset)}, x)
}

func (f *function) emitElementAddress(in *ssa.IndexAddr) {
	f.assign(f.use(in), op{code: opElement, site: f.siteNumber(f.here())}, f.use(in.X), f.widened(f.use(in.Index)))
}

func (f *function) emitElement(in *ssa.Index) {
	f.assign(f.use(in), op{code: opNative, site: f.siteNumber(f.here()), bind: bindIndex}, f.use(in.X), f.widened(f.use(in.Index)))
}
