package session

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"go/types"
	"reflect"
	"slices"
	"strconv"
	"unsafe"

	"gokernel/internal/compute/cast"
	"gokernel/internal/compute/engine"
	"gokernel/internal/stored"
	"gokernel/interp/internal/rt"
	"gokernel/tensor"
)

// A decoder turns a document's values back into memory. It panics at a value that does not fit its place.
type decoder struct {
	resolver
	arrays  arrayReader
	objects []*loadedObject
	tensors []*engine.Value
	named   []types.Object // what the session's names mean

	filling *loadedObject
	inForm  bool
	depth   int
}

func require(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	require(err)
	return value
}

// as gives a JSON value as the kind that its place needs.
func as[T any](value any) T {
	result, ok := value.(T)
	if !ok {
		panic(damaged("it has %.40v where a %T belongs", fmt.Sprint(value), result))
	}
	return result
}

func integer(value any) int {
	if value == nil {
		return 0
	}
	return must(strconv.Atoi(string(as[json.Number](value))))
}

// value fills a place that is zero.
func (d *decoder) value(t slotType, address unsafe.Pointer, encoded any) {
	if encoded == nil {
		return
	}
	if d.depth++; d.depth > 2*deepestValue { // a form may fill a slice on its way
		panic(damaged("values are nested over %d deep", deepestValue))
	}
	defer func() { d.depth-- }()
	switch v := t.at(address); v.Kind() {
	case reflect.Struct:
		d.structure(t, address, as[map[string]any](encoded))
	case reflect.Array:
		d.list(t.elem(), address, v.Len(), encoded)
	case reflect.Pointer:
		d.pointer(t, v, encoded)
	case reflect.Slice:
		d.slice(t, v, encoded)
	case reflect.Map, reflect.Func:
		v.Set(d.object(as[map[string]any](encoded)["object"]).identity.Convert(t.layout))
	case reflect.Interface:
		v.Set(d.unbox(as[map[string]any](encoded)))
	default:
		setScalar(v, encoded)
	}
}

func setScalar(v reflect.Value, encoded any) {
	float := func(encoded any, bits int) float64 { return must(strconv.ParseFloat(fmt.Sprint(encoded), bits)) }
	switch text, isText := encoded.(string); {
	case v.CanInt():
		v.SetInt(must(strconv.ParseInt(string(as[json.Number](encoded)), 10, v.Type().Bits())))
	case v.CanUint():
		v.SetUint(must(strconv.ParseUint(string(as[json.Number](encoded)), 10, v.Type().Bits())))
	case v.CanFloat():
		v.SetFloat(float(encoded, v.Type().Bits()))
	case v.CanComplex():
		parts, bits := as[[]any](encoded), v.Type().Bits()/2
		v.SetComplex(complex(float(parts[0], bits), float(parts[1], bits)))
	case v.Kind() == reflect.Bool:
		v.SetBool(as[bool](encoded))
	case isText:
		v.SetString(text)
	default:
		v.SetString(string(bytesIn(encoded, "bytes")))
	}
}

func bytesIn(encoded any, key string) []byte {
	return must(base64.StdEncoding.DecodeString(as[string](as[map[string]any](encoded)[key])))
}

func (d *decoder) list(t slotType, address unsafe.Pointer, length int, encoded any) {
	element, isNumber := numberElement(t.layout)
	if file, isFile := encoded.(string); isFile && isNumber {
		require(d.arrays.numbers(file, element, address, length))
		return
	}
	values := as[[]any](encoded)
	if len(values) != length {
		panic(damaged("it has %d values where %d belong", len(values), length))
	}
	for i, value := range values {
		d.value(t, unsafe.Add(address, uintptr(i)*t.layout.Size()), value)
	}
}

func (d *decoder) structure(t slotType, address unsafe.Pointer, values map[string]any) {
	if t.isOpaque() {
		d.opaque(t, address, values)
		return
	}
	used := 0
	for _, f := range t.fields() {
		if value, ok := values[f.name]; ok {
			d.value(f.slotType, unsafe.Add(address, f.offset), value)
			used++
		}
	}
	if used < len(values) {
		panic(damaged("it has a field that %v lacks", t.layout))
	}
}

func (d *decoder) opaque(t slotType, address unsafe.Pointer, values map[string]any) {
	pointer := t.at(address).Addr().Interface()
	value, hasForm := values["form"]
	if form := stored.Of(t.layout); form != nil && hasForm {
		saved, outer := reflect.New(form.Stored), d.inForm
		d.inForm = true
		d.value(slotType{layout: form.Stored}, saved.UnsafePointer(), value)
		d.inForm = outer
		require(form.Load(pointer, saved.Interface()))
		return
	}
	kind, _, unmarshal := marshalers(pointer)
	if unmarshal == nil {
		panic(damaged("it has the contents of %s", article(t.layout)))
	}
	require(unmarshal(bytesIn(values, kind)))
}

func (d *decoder) pointer(t slotType, v reflect.Value, encoded any) {
	if t.layout == rt.TensorType {
		value := d.tensors[integer(encoded)]
		engine.Hold(value)
		v.Set(reflect.ValueOf(cast.Tensor[tensor.Tensor](value)))
		return
	}
	r, target, length := as[map[string]any](encoded), t.layout.Elem(), 1
	if variable, ok := r["variable"].(map[string]any); ok {
		v.Set(d.pointerIn(must(d.resolver.object(name{Import: as[string](variable["import"]), Name: as[string](variable["name"])}))).Convert(t.layout))
		return
	}
	if target.Kind() == reflect.Array {
		target, length = target.Elem(), target.Len()
	}
	*(*unsafe.Pointer)(addressOf(v)) = d.follow(r, target, length)
}

func (d *decoder) slice(t slotType, v reflect.Value, encoded any) {
	if values, ok := encoded.([]any); ok {
		d.checkRoom(t.layout.Elem(), len(values))
		v.Set(reflect.MakeSlice(t.layout, len(values), len(values)))
		d.list(t.elem(), v.UnsafePointer(), len(values), values)
		return
	}
	r := as[map[string]any](encoded)
	capacity := integer(r["capacity"])
	if start := d.follow(r, t.layout.Elem(), capacity); start != nil {
		v.Set(reflect.SliceAt(t.layout.Elem(), start, capacity).Slice(0, integer(r["length"])).Convert(t.layout))
	}
	if d.inForm && r["object"] != nil { // the form's Load may read it
		d.fill(d.object(r["object"]))
	}
}

// follow gives the start of some elements, having seen that they are there and of that type. It is nil for a reference that was lost.
func (d *decoder) follow(r map[string]any, element reflect.Type, length int) unsafe.Pointer {
	if length == 0 || element.Size() == 0 {
		return unsafe.Pointer(new(struct{}))
	}
	if r["object"] == nil {
		return nil
	}
	o := d.object(r["object"])
	if o.start == nil {
		panic(damaged("it points into a %s", o.Kind))
	}
	t, address, room := o.element, o.start, o.length
	path, _ := r["path"].([]any)
	for i, step := range path {
		if name, isField := step.(string); isField {
			fields := t.fields()
			f := fields[slices.IndexFunc(fields, func(f slotField) bool { return f.name == name })]
			t, address, room = f.slotType, unsafe.Add(address, f.offset), 1
			continue
		}
		if i > 0 {
			t, room = t.elem(), t.layout.Len()
		}
		index := integer(step)
		if index < 0 || index >= room {
			panic(damaged("it points beyond an array"))
		}
		address, room = unsafe.Add(address, uintptr(index)*t.layout.Size()), room-index
	}
	if length < 0 || length > room || !alike(t.layout, element) {
		panic(damaged("it takes %d of %v for %d of %v", room, t.layout, length, element))
	}
	return address
}

func (d *decoder) unbox(encoded map[string]any) reflect.Value {
	t := must(d.typeAt(integer(encoded["type"])))
	d.checkRoom(t.layout, 1)
	v := reflect.New(t.layout).Elem()
	d.value(t, addressOf(v), encoded["value"])
	if t.declared == nil {
		return v
	}
	d.filling.types = append(d.filling.types, t.declared)
	return reflect.ValueOf(must(d.Linker.Box(t.declared, v)))
}
