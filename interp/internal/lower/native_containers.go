package lower

import (
	"reflect"
	"slices"
	"unsafe"

	"gokernel/interp/internal/mirror"
	"gokernel/interp/internal/rt"
)

// This file has shortcuts for slices, strings, maps and interfaces. Each takes the case in which nothing fails,
// grows or has to be counted, and leaves the rest to the op's action.

// bindSlice is x[low:high], where either bound may be missing. The op's number has a bit for each that is given.
func bindSlice(a *assembler, o *op) closure {
	z, x, _ := a.places(o)
	t, general, bounds := o.args[0].typ, a.general(o), o.args[1:]
	var given [2]uintptr
	for i := range given {
		if o.number&(1<<i) != 0 {
			if !isWord(bounds[0].typ) {
				return general
			}
			given[i], bounds = a.offsets[bounds[0]], bounds[1:]
		}
	}
	kind, size, length := t.Kind(), uintptr(1), 0
	switch {
	case len(bounds) > 0:
		return general
	case kind == reflect.Slice:
		size = t.Elem().Size()
	case kind == reflect.Pointer:
		size, length = t.Elem().Elem().Size(), t.Elem().Len()
	}
	return func(r registers) {
		s := header{*at[unsafe.Pointer](r, x), length, length}
		switch kind {
		case reflect.Slice:
			s = *at[header](r, x)
		case reflect.String:
			s.len = len(*at[string](r, x))
			s.cap = s.len
		}
		low, high := 0, s.len
		if given[0] != 0 {
			low = *at[int](r, given[0])
		}
		if given[1] != 0 {
			high = *at[int](r, given[1])
		}
		if s.data == nil || uint(high) > uint(s.cap) || uint(low) > uint(high) {
			general(r)
			return
		}
		if low < s.cap { // or it would point past the end
			s.data = unsafe.Add(s.data, uintptr(low)*size)
		}
		*at[header](r, z) = header{s.data, high - low, s.cap - low}
	}
}

// bindAppend is append(x, y...) with the elements one by one.
func bindAppend(a *assembler, o *op) closure {
	z, x, _ := a.places(o)
	general, element, added := a.general(o), o.args[0].typ.Elem(), a.slots(o.args[1:])
	if rt.Contains(element) || rt.Leads(element) && slices.ContainsFunc(o.args[1:], func(x operand) bool { return x.typ != element }) {
		return general
	}
	size, leads := element.Size(), rt.Leads(element)
	return func(r registers) {
		s := *at[header](r, x)
		if s.cap-s.len < len(added) || frameOf(r).Logging && !leads {
			general(r)
			return
		}
		for i := range added {
			if place := unsafe.Add(s.data, uintptr(s.len)*size); leads {
				replace(r, place, &added[i], element)
			} else {
				added[i].copy(place, unsafe.Add(r, added[i].offset))
			}
			s.len++
		}
		*at[header](r, z) = s
	}
}

// bindReplace is *x = y for a value that could lead to a tensor.
func bindReplace(a *assembler, o *op) closure {
	_, place, _ := a.places(o)
	value, t := a.slot(o.args[1]), o.args[1].typ
	return func(r registers) { replace(r, *at[unsafe.Pointer](r, place), &value, t) }
}

func replace(r registers, place unsafe.Pointer, value *slot, t reflect.Type) {
	from, alike := unsafe.Add(r, value.offset), false
	switch value.class {
	case headerClass: // as after append, or slicing from the start
		alike = (*header)(place).data == (*header)(from).data
	case interfaceClass:
		alike = t == anyType && holdsBasic(*(*any)(place)) && holdsBasic(*(*any)(from))
	}
	if !alike || !frameOf(r).ReplaceAlike(place, from, t, value.copy) {
		frameOf(r).Replace(value.view.of(place), value.value(r))
	}
}

// holdsBasic reports whether x is nil, a number, a bool or a string.
func holdsBasic(x any) bool { return x == nil || isScalar(reflect.TypeOf(x)) }

// bindCopy is copy(x, y), or append(x, y...) if its result is a slice.
func bindCopy(a *assembler, o *op) closure {
	z, x, y := a.places(o)
	general, element := a.general(o), o.args[0].typ.Elem()
	if classOf(element) != plainClass {
		return general
	}
	size, appends := element.Size(), o.results[0].typ.Kind() == reflect.Slice
	return func(r registers) {
		to, from := *at[header](r, x), at[header](r, y)
		switch {
		case frameOf(r).Logging, appends && (from.len == 0 || to.cap-to.len < from.len):
			general(r)
		case appends:
			copy(bytesAt(unsafe.Add(to.data, uintptr(to.len)*size), uintptr(from.len)*size), bytesAt(from.data, uintptr(from.len)*size))
			to.len += from.len
			*at[header](r, z) = to
		default:
			*at[int](r, z) = min(to.len, from.len)
			copy(bytesAt(to.data, uintptr(to.len)*size), bytesAt(from.data, uintptr(from.len)*size))
		}
	}
}

// bindNextRune takes an op that has all three results.
func bindNextRune(a *assembler, o *op) closure {
	ok, iterator, _ := a.places(o)
	index, value := a.offsets[o.results[1]], a.offsets[o.results[2]]
	return func(r registers) {
		*at[int](r, index), *at[rune](r, value), *at[bool](r, ok) = (*at[*rt.Iterator](r, iterator)).NextRune()
	}
}

// bindNextEntry is that for a map. The op's number has a bit for each result that is used.
func bindNextEntry(a *assembler, o *op) closure {
	ok, iterator, _ := a.places(o)
	parts, used := a.slots(o.results[1:]), o.number>>1
	return func(r registers) {
		var into [2]reflect.Value
		for i := range into {
			if used&(1<<i) != 0 {
				into[i] = parts[i].value(r)
			}
		}
		*at[bool](r, ok) = (*at[*rt.Iterator](r, iterator)).Next(into[0], into[1])
	}
}

// bindAssert is x.(T) for a type that is no interface.
//
//go:noinline
func bindAssert(asserted *mirror.Type) binder {
	return func(a *assembler, o *op) closure {
		_, x, _ := a.places(o)
		general, results, hasMethods := a.general(o), a.slots(o.results), o.args[0].typ.NumMethod() > 0
		t := o.results[0].typ
		if c := classOf(t); c == interfaceClass || t.Size() == wordSize && c == otherClass || t.Size() > smallLocal {
			return general
		}
		result, zero := &results[0], reflect.New(t).UnsafePointer()
		return func(r registers) {
			value := dynamicValue(r, x, hasMethods)
			holds, word := asserted.Holds(value), (*[2]unsafe.Pointer)(unsafe.Pointer(&value))[1]
			switch {
			case !holds && len(results) == 1:
				general(r)
			case !holds:
				result.copy(unsafe.Add(r, result.offset), zero)
			case result.class == pointerClass:
				*at[unsafe.Pointer](r, result.offset) = word
			default:
				result.copy(unsafe.Add(r, result.offset), word)
			}
			if len(results) > 1 {
				*at[bool](r, results[1].offset) = holds
			}
		}
	}
}

// bindMap is m[key], or m[key] = value if the op has no results; its number is then 1 if that is logged.
// Maps whose keys hash alike and whose entries are laid out alike can be used as one type.
func bindMap(a *assembler, o *op) closure {
	t := o.args[0].typ
	if rt.Leads(t) {
		return a.general(o)
	}
	switch sizedKind(t.Key()) {
	case reflect.Int64, reflect.Uint64:
		return mapWithKey[uint64](a, o)
	case reflect.Int32, reflect.Uint32:
		return mapWithKey[uint32](a, o)
	case reflect.Int8, reflect.Uint8:
		return mapWithKey[uint8](a, o)
	case reflect.String:
		return mapWithKey[string](a, o)
	}
	return anyMap(a, o)
}

// anyMap is bindMap through reflection.
func anyMap(a *assembler, o *op) closure {
	general, args, results, logged := a.general(o), a.slots(o.args), a.slots(o.results), o.number == 1
	if len(results) > 0 {
		return func(r registers) {
			value, found := rt.Lookup(args[0].value(r), args[1].value(r))
			if results[0].set(r, value); len(results) > 1 {
				*at[bool](r, results[1].offset) = found
			}
		}
	}
	return func(r registers) {
		if logged && frameOf(r).Logging {
			general(r)
			return
		}
		defer rt.LockMap(*at[uintptr](r, args[0].offset)).Unlock()
		args[0].value(r).SetMapIndex(args[1].value(r), args[2].value(r))
	}
}

func mapWithKey[K comparable](a *assembler, o *op) closure {
	t := o.args[0].typ.Elem()
	switch sizedKind(t) {
	case reflect.Int64, reflect.Uint64, reflect.Float64:
		return mapOf[K, uint64](a, o)
	case reflect.Int32, reflect.Uint32, reflect.Float32:
		return mapOf[K, uint32](a, o)
	case reflect.Int8, reflect.Uint8, reflect.Bool:
		return mapOf[K, uint8](a, o)
	case reflect.String:
		return mapOf[K, string](a, o)
	case reflect.Slice:
		return mapOf[K, header](a, o)
	case reflect.Pointer, reflect.Map:
		return mapOf[K, unsafe.Pointer](a, o)
	}
	if t == reflect.TypeFor[struct{}]() {
		return mapOf[K, struct{}](a, o)
	}
	return anyMap(a, o)
}

//go:noinline
func mapOf[K comparable, V any](a *assembler, o *op) closure {
	z, m, key := a.places(o)
	if len(o.results) > 0 {
		var ok uintptr
		if len(o.results) > 1 {
			ok = a.offsets[o.results[1]]
		}
		return func(r registers) {
			lock := rt.LockMap(*at[uintptr](r, m))
			value, found := (*at[map[K]V](r, m))[*at[K](r, key)]
			lock.Unlock()
			*at[V](r, z) = value
			setIfWanted(r, ok, found)
		}
	}
	value, logged, general := a.offsets[o.args[2]], o.number == 1, a.general(o)
	return func(r registers) {
		entries := *at[map[K]V](r, m)
		if entries == nil || logged && frameOf(r).Logging {
			general(r)
			return
		}
		lock := rt.LockMap(*at[uintptr](r, m))
		entries[*at[K](r, key)] = *at[V](r, value)
		lock.Unlock()
	}
}
