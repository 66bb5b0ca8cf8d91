package lower

import (
	"errors"
	"fmt"
	"go/types"
	"reflect"
	"unsafe"

	"golang.org/x/tools/go/ssa"

	"gokernel/internal/units"
	"gokernel/interp/internal/gotype"
	"gokernel/interp/internal/mirror"
	"gokernel/interp/internal/rt"
)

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
	default:
		f.printf("%s = new(%s)", f.use(in), f.typeName(t))
	}
	f.declareResults(in)
}

// checkNotNil emits the check that reflect would make in other words.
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
	pointer, site := f.use(v), f.siteNumber(f.here())
	f.emitStep(step{
		args: []operand{pointer},
		text: fmt.Sprintf("if %s == nil {\nframe.Site = %d\n%s()\n}", pointer, site, f.symbol(reflect.ValueOf(rt.NilPointer))),
		do: func(frame *rt.Frame, in []reflect.Value) (none reflect.Value) {
			if in[0].IsNil() {
				frame.Site = site
				rt.NilPointer()
			}
			return none
		},
	})
}

func (f *function) emitLoad(in *ssa.UnOp) {
	if f.use(in.X).typ == rt.TensorType {
		panic(refusal{errors.New("a tensor cannot be copied; pass the *tensor.Tensor, which never changes")})
	}
	f.checkNotNil(in.X)
	f.load(f.use(in), f.use(in.X))
}

func (f *function) load(result, place operand) {
	load := step{result: result, args: []operand{place}, text: fmt.Sprintf("%s = *%s", result, place)}
	switch t := result.typ; {
	case t != place.typ.Elem() || t.Size() > smallArray:
		f.printf("%s", load.text)
		return
	case t.Kind() == reflect.Interface:
		load.do = func(_ *rt.Frame, in []reflect.Value) reflect.Value { return rt.Copy(in[0].Elem()) }
	default: // also a copy, and for a pointer without an allocation
		load.do = func(_ *rt.Frame, in []reflect.Value) reflect.Value { return reflect.ValueOf(in[0].Elem().Interface()) }
	}
	f.emitStep(load)
}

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
	case logged && isNotebookVariable(in.Addr) && !f.inScalarLoop():
		store((*rt.Frame).Assign)
	case leads:
		store((*rt.Frame).Replace)
	case f.amongTensors() && isScalar(value.typ):
		store(func(frame *rt.Frame, place, value reflect.Value) {
			if logged && frame.Logging {
				frame.Log(place)
			}
			place.Set(value)
		})
	default:
		place = f.inRegister(place)
		if logged && !f.loggedBeforeLoop(in) {
			f.logPlain(place)
		}
		f.printf("*%s = %s", place, value)
	}
}

func isNotebookVariable(address ssa.Value) bool {
	global, ok := address.(*ssa.Global)
	return ok && gotype.Interpreted(global.Object())
}

func (f *function) emitFieldAddress(in *ssa.FieldAddr) {
	f.checkNotNil(in.X)
	result, x := f.use(in), f.use(in.X)
	field := x.typ.Elem().Field(in.Field)
	var text string
	// yaegi gets neither a compiled struct's embedded field, on the way to what it promotes, nor a large one.
	if field.IsExported() && field.Type == result.typ.Elem() && !field.Anonymous && field.Type.Size() <= smallArray {
		x = f.inRegister(x)
		text = fmt.Sprintf("%s = &%s.%s", result, x, field.Name)
	}
	t, offset := result.typ.Elem(), field.Offset
	f.emitStep(step{result: result, args: []operand{x}, text: text, do: func(_ *rt.Frame, in []reflect.Value) reflect.Value {
		return reflect.NewAt(t, unsafe.Add(in[0].UnsafePointer(), offset))
	}})
}

func (f *function) emitField(in *ssa.Field) {
	result, x := f.use(in), f.use(in.X)
	field := x.typ.Field(in.Field)
	if field.IsExported() && field.Type == result.typ && !field.Anonymous {
		f.printf("%s = %s.%s", result, x, field.Name)
		return
	}
	f.compute(in, []operand{x}, func(in []reflect.Value) reflect.Value {
		return mirror.Reinterpret(reflect.NewAt(field.Type, unsafe.Add(rt.Copy(in[0]).Addr().UnsafePointer(), field.Offset)).Elem(), result.typ)
	})
}

// smallArray is the size in bytes up to which yaegi indexes through a pointer itself. That is several
// times faster than a native, but it makes room for a copy of the array in every frame.
const smallArray = 1024

func (f *function) emitElementAddress(in *ssa.IndexAddr) {
	x := f.inRegister(f.use(in.X))
	if t := f.use(in).typ; x.typ.Kind() == reflect.Slice && x.typ.Elem() != t.Elem() { // a compiled slice of unnamed structs
		f.compute(in, []operand{x, f.checkedIndex(in.Index, x, -1)}, func(in []reflect.Value) reflect.Value {
			return mirror.Reinterpret(in[0].Index(int(in[1].Int())).Addr(), t)
		})
		return
	}
	if x.typ.Kind() == reflect.Slice {
		f.printf("%s = &%s[%s]", f.use(in), x, f.checkedIndex(in.Index, x, -1))
		return
	}
	f.checkNotNil(in.X)
	index := f.checkedIndex(in.Index, x, x.typ.Elem().Len())
	if x.typ.Elem().Size() <= smallArray {
		f.printf("%s = &(*%s)[%s]", f.use(in), x, f.inRegister(index))
		return
	}
	f.compute(in, []operand{x, index}, func(in []reflect.Value) reflect.Value {
		return in[0].Elem().Index(int(in[1].Int())).Addr()
	})
}

func (f *function) emitElement(in *ssa.Index) {
	x, length := f.inRegister(f.use(in.X)), -1
	if x.typ.Kind() == reflect.Array {
		length = x.typ.Len()
	}
	f.printf("%s = %s[%s]", f.use(in), x, f.checkedIndex(in.Index, x, length))
}

// checkedIndex emits a bounds check, and gives the index as an int. A length of -1 stands for len(x).
func (f *function) checkedIndex(v ssa.Value, x operand, length int) operand {
	if constant, ok := v.(*ssa.Const); ok && constant.Int64() >= 0 && constant.Int64() < int64(length) {
		return f.symbol(reflect.ValueOf(int(constant.Int64())))
	}
	given := f.inRegister(f.use(v))
	index, bound := given, fmt.Sprint(length)
	if index.typ != reflect.TypeFor[int]() {
		index = f.temporary(reflect.TypeFor[int]())
		f.printf("%s = int(%s)", index, given)
	}
	if length < 0 {
		bound = "len(" + x.text + ")"
	}
	f.failWhen(fmt.Sprintf("%s < 0 || %[1]s >= %s", index, bound), func() {
		f.perform([]operand{given, x}, func(_ *rt.Frame, in []reflect.Value) { rt.BadIndex(in[0], reflect.Indirect(in[1]).Len()) })
	})
	return index
}
