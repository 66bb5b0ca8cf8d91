package rt

import (
	"fmt"
	"math"
	"reflect"

	"gokernel/internal/compute/engine"
	"gokernel/internal/memory"
	"gokernel/interp/internal/mirror"
)

// Append is append(slice, more...), where more may be a string.
func (f *Frame) Append(slice, more reflect.Value) reflect.Value {
	if more.Kind() == reflect.String {
		more = reflect.ValueOf([]byte(more.String()))
	}
	more = relabelled(more, slice.Type())
	length, added := slice.Len(), more.Len()
	if added <= slice.Cap()-length {
		grown := slice.Slice(0, length+added)
		f.Copy(grown.Slice(length, length+added), more)
		return grown
	}
	if length+added < 0 {
		panic(runtimeError("growslice: len out of range"))
	}
	checkRoom(slice.Type().Elem(), length+added+length/4)
	grown := reflect.AppendSlice(slice, more)
	f.made(grown, traits{isGrown: true})
	f.function.Private.storingElements(grown.UnsafePointer(), grown)
	f.goroutine.noteStored(appendElements(nil, more))
	engine.Hold(appendElements(nil, grown)...)
	return grown
}

// Copy is the built-in copy.
func (f *Frame) Copy(dst, src reflect.Value) int {
	n := min(dst.Len(), src.Len())
	f.logElements(dst.Slice(0, n), src)
	p := f.function.Private
	if src.Kind() == reflect.Slice {
		p.storingElements(dst.UnsafePointer(), src.Slice(0, n))
	}
	if Contains(dst.Type().Elem()) {
		copied := appendElements(nil, src.Slice(0, n))
		f.goroutine.noteStored(copied)
		f.goroutine.pool.Exchange(copied, p.vacated(dst.UnsafePointer(), appendElements(nil, dst.Slice(0, n))))
	}
	inspection.RLock()
	defer inspection.RUnlock()
	return reflect.Copy(dst, relabelled(src, dst.Type()))
}

// relabelled gives a slice of structs the type of another. A compiled slice of unnamed structs, such as
// plotter.YErrors, has their real field names, which a notebook's lacks.
func relabelled(slice reflect.Value, t reflect.Type) reflect.Value {
	if t.Elem().Kind() == reflect.Struct {
		return mirror.Reinterpret(slice, t)
	}
	return slice
}

// Clear is the built-in clear.
func (f *Frame) Clear(container reflect.Value) {
	if container.Kind() == reflect.Map {
		f.clearMap(container)
		return
	}
	f.logElements(container, reflect.Value{})
	p := f.function.Private
	if Refers(container.Type().Elem()) {
		p.storing(container.UnsafePointer(), func(*search) {})
	}
	f.goroutine.pool.Exchange(nil, p.vacated(container.UnsafePointer(), appendElements(nil, container)))
	inspection.RLock()
	defer inspection.RUnlock()
	container.Clear()
}

// MakeSlice is make for a slice type.
func MakeSlice(t reflect.Type, length, capacity int) reflect.Value {
	switch most := mostElements(t.Elem()); {
	case length < 0 || length > most:
		panic(runtimeError("makeslice: len out of range"))
	case capacity < length || capacity > most:
		panic(runtimeError("makeslice: cap out of range"))
	}
	checkRoom(t.Elem(), capacity)
	return reflect.MakeSlice(t, length, capacity)
}

// New is the built-in new, for a type that the host may have no room for.
func New(t reflect.Type) reflect.Value {
	checkRoom(t, 1)
	return reflect.New(t)
}

func mostElements(element reflect.Type) int {
	const addressSpace = 1 << 48
	if element.Size() == 0 {
		return math.MaxInt
	}
	return addressSpace / int(element.Size())
}

// checkRoom turns an allocation that would end the process into a panic.
func checkRoom(element reflect.Type, count int) {
	if err := memory.CheckHeapRoom(int64(element.Size()) * int64(count)); err != nil {
		panic(err)
	}
}

// Int converts a length or an index of any integer type. One too large for an int is too large for any use.
func Int(v reflect.Value) int {
	if v.CanInt() {
		return int(v.Int())
	}
	return int(min(v.Uint(), math.MaxInt))
}

// Slice is x[low:high:limit] for a string, slice or pointer to an array. A bound that was left out is invalid.
func Slice(x, low, high, limit reflect.Value) reflect.Value {
	room := "capacity"
	if x.Kind() != reflect.Slice {
		room = "length"
	}
	if x.Kind() == reflect.Pointer {
		if x.IsNil() {
			NilPointer()
		}
		x = x.Elem()
	}
	from, to, most := 0, x.Len(), x.Len()
	if x.Kind() == reflect.Slice {
		most = x.Cap()
	}
	if low.IsValid() {
		from = Int(low)
	}
	if high.IsValid() {
		to = Int(high)
	}
	if !limit.IsValid() {
		checkBound(to, most, "[:%d]", "[:%d] with "+room+" %d")
		checkBound(from, to, "[%d:]", "[%d:%d]")
		return x.Slice(from, to)
	}
	checkBound(Int(limit), most, "[::%d]", "[::%d] with "+room+" %d")
	checkBound(to, Int(limit), "[:%d:]", "[:%d:%d]")
	checkBound(from, to, "[%d::]", "[%d:%d:]")
	return x.Slice3(from, to, Int(limit))
}

func checkBound(bound, most int, ifNegative, ifBeyond string) {
	const prefix = "slice bounds out of range "
	if bound < 0 {
		panic(runtimeError(prefix + fmt.Sprintf(ifNegative, bound)))
	}
	if bound > most {
		panic(runtimeError(prefix + fmt.Sprintf(ifBeyond, bound, most)))
	}
}

// ArrayPointer converts a slice to a pointer to an array.
func ArrayPointer(slice reflect.Value, to reflect.Type) reflect.Value {
	if length := to.Elem().Len(); slice.Len() < length {
		panic(runtimeError(fmt.Sprintf("cannot convert slice with length %d to array or pointer to array with length %d", slice.Len(), length)))
	}
	return slice.Convert(to)
}
