package session

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"unicode/utf8"
	"unsafe"

	"gokernel/internal/compute/cast"
	"gokernel/internal/compute/engine"
	"gokernel/internal/stored"
	"gokernel/interp/internal/rt"
)

// An encoder turns memory into the values of a document.
type encoder struct {
	describer
	arrays arrayWriter
	pieces
	builtIn map[unsafe.Pointer]*name // nil until it is needed

	objects    []object
	identities map[unsafe.Pointer]*int // the objects that are maps and closures
	queue      []func()                // what is still to be encoded, so that a long list needs no deep stack
	tensors    map[*engine.Value]int
	specs      []tensorSpec
	forms      []any // kept, so that no later one has the same address
	summary    Summary
}

// A trail is the way from a variable to a value, for naming what is lost.
type trail struct {
	outer *trail
	step  string
	depth int // within one object
}

func (t *trail) to(step string) *trail { return &trail{t, step, t.depth + 1} }

// across follows a reference.
func (t *trail) across(step string) *trail { return &trail{t, step, 0} }

func (t *trail) String() (text string) {
	const longest = 6
	var steps []string
	for ; t != nil; t = t.outer {
		if t.step != "" {
			steps = append(steps, t.step)
		}
	}
	if slices.Reverse(steps); len(steps) > longest {
		steps = slices.Replace(steps, longest/2, len(steps)-longest/2, "…")
	}
	for _, step := range steps {
		text += step
	}
	return text
}

const mostLost = 20

// value gives nil for a zero value, and for one that cannot be kept.
func (e *encoder) value(t slotType, address unsafe.Pointer, at *trail) any {
	encoded, err := e.tryValue(t, address, at)
	if err != nil {
		e.lose(at, err)
		return nil
	}
	return encoded
}

func (e *encoder) lose(at *trail, why error) {
	if len(e.summary.Lost) > mostLost {
		return
	}
	phrase := fmt.Sprintf("%v (%v)", at, why)
	if len(e.summary.Lost) == mostLost && !slices.Contains(e.summary.Lost, phrase) {
		phrase = "and more"
	}
	if !slices.Contains(e.summary.Lost, phrase) {
		e.summary.Lost = append(e.summary.Lost, phrase)
	}
}

func isZero(t slotType, address unsafe.Pointer) bool {
	return !slices.ContainsFunc(unsafe.Slice((*byte)(address), t.layout.Size()), func(b byte) bool { return b != 0 })
}

func (e *encoder) tryValue(t slotType, address unsafe.Pointer, at *trail) (any, error) {
	if isZero(t, address) { // unlike reflect's IsZero, this tells -0 from 0
		return nil, nil
	}
	if at.depth > deepestValue {
		return nil, unkeepable(fmt.Sprintf("nested over %d deep", deepestValue))
	}
	switch v := t.at(address); v.Kind() {
	case reflect.Struct:
		return e.structure(t, address, at)
	case reflect.Array:
		return e.list(t.elem(), address, v.Len(), at.to("[…]")), nil
	case reflect.Pointer:
		return e.pointer(t, v, at)
	case reflect.Slice:
		if t.isInline() {
			return e.list(t.elem(), v.UnsafePointer(), v.Len(), at.to("")), nil
		}
		return e.refer(t.elem(), v.UnsafePointer(), &reference{Length: v.Len(), Capacity: v.Cap()}, v.Cap(), at.across("[…]"))
	case reflect.Map:
		return e.mapping(t, v, at)
	case reflect.Interface:
		return e.box(v.Interface(), at)
	case reflect.Func:
		return e.closure(v, at)
	case reflect.Chan:
		return nil, unkeepable("a channel")
	case reflect.UnsafePointer:
		return nil, unkeepable("an unsafe pointer")
	default:
		return scalar(v), nil
	}
}

func scalar(v reflect.Value) any {
	float := func(x float64, bits int) any {
		text := strconv.FormatFloat(x, 'g', -1, bits)
		if math.IsNaN(x) || math.IsInf(x, 0) {
			return text
		}
		return json.Number(text)
	}
	switch {
	case v.CanInt():
		return v.Int()
	case v.CanUint():
		return v.Uint()
	case v.CanFloat():
		return float(v.Float(), v.Type().Bits())
	case v.CanComplex():
		return []any{float(real(v.Complex()), v.Type().Bits()/2), float(imag(v.Complex()), v.Type().Bits()/2)}
	case v.Kind() == reflect.Bool:
		return v.Bool()
	case utf8.ValidString(v.String()):
		return v.String()
	}
	return map[string][]byte{"bytes": []byte(v.String())}
}

// list gives the elements, or the name of the file that has them.
func (e *encoder) list(t slotType, address unsafe.Pointer, length int, at *trail) any {
	if element, ok := numberElement(t.layout); ok && length > longestList {
		return e.arrays.addNumbers(element, address, length)
	}
	return e.each(t, address, length, at)
}

func (e *encoder) each(t slotType, address unsafe.Pointer, length int, at *trail) []any {
	values := make([]any, length)
	for i := range values {
		values[i] = e.value(t, unsafe.Add(address, uintptr(i)*t.layout.Size()), at)
	}
	return values
}

func (e *encoder) structure(t slotType, address unsafe.Pointer, at *trail) (any, error) {
	if t.isOpaque() {
		return e.opaque(t, address, at)
	}
	values := map[string]any{}
	for _, f := range t.fields() {
		if value := e.value(f.slotType, unsafe.Add(address, f.offset), at.to("."+f.name)); value != nil {
			values[f.name] = value
		}
	}
	return values, nil
}

func (e *encoder) opaque(t slotType, address unsafe.Pointer, at *trail) (any, error) {
	pointer := t.at(address).Addr().Interface()
	if form := stored.Of(t.layout); form != nil {
		saved := form.Save(pointer)
		e.forms = append(e.forms, saved)
		return map[string]any{"form": e.value(slotType{layout: form.Stored}, reflect.ValueOf(saved).UnsafePointer(), at.to(""))}, nil
	}
	kind, marshal, _ := marshalers(pointer)
	if marshal == nil {
		return nil, unkeepable(article(t.layout))
	}
	data, err := marshal()
	return map[string][]byte{kind: data}, err
}

func (e *encoder) pointer(t slotType, v reflect.Value, at *trail) (any, error) {
	if t.layout == rt.TensorType {
		return e.tensor(cast.Reflected(v))
	}
	target, address := t.elem(), v.UnsafePointer()
	if target.isOpaque() {
		if variable := e.builtInVariable(address); variable != nil {
			return &reference{Variable: variable}, nil
		}
		if kind, _, _ := marshalers(target.at(address).Addr().Interface()); kind == "" && stored.Of(target.layout) == nil && !isZero(target, address) {
			return nil, unkeepable(article(target.layout))
		}
	}
	if target.layout.Kind() == reflect.Array { // which may be a part of a slice
		return e.refer(target.elem(), address, &reference{}, target.layout.Len(), at.across("[…]"))
	}
	return e.refer(target, address, &reference{}, 1, at.across(""))
}

func (e *encoder) tensor(v *engine.Value) (any, error) {
	if index, known := e.tensors[v]; known {
		return index, nil
	}
	if err := v.Status().Err; errors.Is(err, engine.ErrDropped) {
		return nil, unkeepable("a tensor that %reset_gpu has dropped")
	} else if err != nil {
		return nil, unkeepable("a tensor that has no values")
	}
	engine.Retain(v)
	file, size := e.arrays.addTensor(v)
	e.tensors[v], e.summary.Bytes = len(e.specs), e.summary.Bytes+size
	e.specs = append(e.specs, tensorSpec{File: file, Host: v.OnHost(), Cell: v.Origin().Cell, Line: v.Origin().Line})
	return e.tensors[v], nil
}

// identify gives the object of a map or a closure. Fill gives its value later, if it is new.
func (e *encoder) identify(identity unsafe.Pointer, o object, fill func() any) *reference {
	if e.identities[identity] == nil {
		index := len(e.objects)
		e.identities[identity], e.objects = &index, append(e.objects, o)
		e.queue = append(e.queue, func() {
			value := fill() // which may move the objects
			e.objects[index].Value = value
		})
	}
	return &reference{Object: e.identities[identity]}
}

func (e *encoder) mapping(t slotType, m reflect.Value, at *trail) (any, error) {
	index, err := e.slot(t)
	if err != nil {
		return nil, err
	}
	return e.identify(m.UnsafePointer(), object{Kind: mapObject, Type: index}, func() any {
		pairs, inside := [][2]any{}, at.across("[…]")
		for key, value := range m.Seq2() {
			encoded, err := e.tryValue(t.key(), addressOf(rt.Copy(key)), inside)
			if err != nil { // as a zero, it would take another entry's place
				e.lose(at.across(", a key"), err)
				continue
			}
			pairs = append(pairs, [2]any{encoded, e.value(t.elem(), addressOf(rt.Copy(value)), inside)})
		}
		return pairs
	}), nil
}

func (e *encoder) box(x any, at *trail) (any, error) {
	t, v := slotType{reflect.TypeOf(x), e.Linker.SourceOf(reflect.TypeOf(x))}, reflect.ValueOf(x)
	if t.declared != nil {
		var err error
		if v, err = e.Linker.Unbox(t.declared, x); err != nil {
			return nil, err
		}
		t.layout = v.Type()
	}
	encoded, err := e.tryValue(t, addressOf(rt.Copy(v)), at.to(""))
	if err != nil {
		return nil, err
	}
	index, err := e.slot(t)
	return boxed{index, encoded}, err
}
