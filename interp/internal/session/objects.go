package session

import (
	"go/types"
	"math"
	"reflect"
	"unsafe"

	"gokernel/internal/memory"
	"gokernel/interp/internal/check"
	"gokernel/interp/internal/rt"
)

// A loadedObject is made empty, and then filled.
type loadedObject struct {
	object
	filled bool

	// A variable or some elements are at start. A variable's value waits in staged until all else has loaded.
	element  slotType
	start    unsafe.Pointer
	length   int
	variable *types.Var
	staged   reflect.Value
	// identity is the map, or the func value. A map's type is in element.
	identity reflect.Value
	closure  *rt.Closure
	receiver reflect.Value // of a method

	// These are what it needs, for when a package has changed.
	refers []*loadedObject
	types  []types.Type
}

func (d *decoder) checkRoom(element reflect.Type, length int) {
	require(memory.CheckHeapRoom(int64(min(float64(element.Size())*float64(length), math.MaxInt64/2))))
}

// object notes that the object which is being filled refers to another.
func (d *decoder) object(index any) *loadedObject {
	o := d.objects[integer(index)]
	d.filling.refers = append(d.filling.refers, o)
	return o
}

func (d *decoder) makeObject(spec object, latest *check.Cell) *loadedObject {
	o := &loadedObject{object: spec}
	switch spec.Kind {
	case variableObject:
		o.variable = must(d.resolver.object(*spec.Variable)).(*types.Var)
		memory := must(d.Linker.Variable(o.variable))
		o.element, o.start, o.length = slotType{memory.Type(), o.variable.Type()}, addressOf(memory), 1
		o.staged = reflect.New(memory.Type()).Elem()
	case elementsObject:
		o.element, o.length = must(d.typeAt(spec.Type)), spec.Length
		if values, ok := spec.Value.([]any); ok && len(values) != o.length {
			panic(damaged("it has %d values where %d belong", len(values), o.length))
		}
		d.checkRoom(o.element.layout, o.length)
		o.start = reflect.MakeSlice(reflect.SliceOf(o.element.layout), o.length, o.length).UnsafePointer()
	case mapObject:
		o.element = must(d.typeAt(spec.Type))
		o.identity = reflect.MakeMap(o.element.layout)
	case closureObject:
		if spec.Function.Receiver != "" {
			o.identity, o.receiver = newMethod(spec.Function.Receiver)
			break
		}
		var err error
		o.identity, o.closure, err = d.newClosure(spec.Function, latest)
		require(err)
	default:
		panic(damaged("there is no kind of object %q", spec.Kind))
	}
	if o.element.declared != nil {
		o.types = []types.Type{o.element.declared}
	}
	return o
}

func (d *decoder) fill(o *loadedObject) {
	if o.filled {
		return
	}
	require(d.arrays.interrupt.Err())
	outer := d.filling
	o.filled, d.filling = true, o
	defer func() { d.filling = outer }()
	switch {
	case o.Kind == variableObject:
		d.value(o.element, addressOf(o.staged), o.Value)
	case o.Kind == elementsObject:
		d.list(o.element, o.start, o.length, o.Value)
	case o.Kind == mapObject:
		for _, pair := range as[[]any](o.Value) {
			o.identity.SetMapIndex(d.fresh(o.element.key(), as[[]any](pair)[0]), d.fresh(o.element.elem(), as[[]any](pair)[1]))
		}
	case o.receiver.IsValid():
		d.value(slotType{layout: o.receiver.Type().Elem()}, o.receiver.UnsafePointer(), o.Value)
	case o.closure != nil:
		d.capture(o.closure, as[map[string]any](o.Value))
	}
}

func (d *decoder) fresh(t slotType, encoded any) reflect.Value {
	d.checkRoom(t.layout, 1)
	v := reflect.New(t.layout).Elem()
	d.value(t, addressOf(v), encoded)
	return v
}

func (d *decoder) capture(c *rt.Closure, values map[string]any) {
	for i, name := range captureNames(c.Function) {
		value, ok := values[name]
		if !ok {
			panic(damaged("a closure lacks its variable %s", name))
		}
		declared := c.Function.Captures[i].Type()
		c.Captured = append(c.Captured, d.fresh(slotType{must(d.Linker.Layout(declared)), declared}, value))
	}
}
