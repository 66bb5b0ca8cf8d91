package abi

import (
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"sync"
	"unsafe"
)

// Check reports whether the running program's descriptors are as this package
// expects. Nothing else in the package is safe to use unless it returns nil.
func Check() error { return checkOnce() }

var checkOnce = sync.OnceValue(func() error {
	// Each step follows only pointers that the steps before it have vouched for.
	for _, step := range []struct {
		subject string
		passes  func() bool
	}{
		{"type headers", headersAgree},
		{"composite types", compositesAgree},
		{"names and method tables", tablesAgree},
		{"method calls", callsArrive},
	} {
		if !step.passes() {
			return fmt.Errorf("%s represents %s in a way that gokernel does not know: build it with Go 1.26", runtime.Version(), step.subject)
		}
	}
	return nil
})

type probe struct {
	Count uint16 `probe:"tag"`
	Next  *probe
	Sum   float64
}

func (p probe) Error() string { return fmt.Sprint(p.Count) }

func headerFor[T any]() *header { return headerOf(reflect.TypeFor[T]()) }

func headersAgree() bool {
	var p probe
	h := headerFor[probe]()
	return h.Size == unsafe.Sizeof(p) &&
		h.PtrBytes == unsafe.Offsetof(p.Next)+unsafe.Sizeof(p.Next) &&
		uintptr(h.Align) == unsafe.Alignof(p) &&
		reflect.Kind(h.Kind) == reflect.Struct &&
		h.TFlag&(memoryFlags|flagNamed|flagUncommon) == flagNamed|flagUncommon &&
		headerFor[*probe]().TFlag&(memoryFlags|flagNamed) == flagRegularMemory|flagDirectIface
}

func compositesAgree() bool {
	key, elem := headerFor[string](), headerFor[probe]()
	a := as[arrayType](headerFor[[3]probe]())
	c := as[chanType](headerFor[chan<- probe]())
	f := as[funcType](headerFor[func(int, int) int]())
	m := as[mapType](headerFor[map[string]probe]())
	return a.Elem == elem && a.Len == 3 &&
		c.Elem == elem && c.Dir == int(reflect.SendDir) &&
		f.InCount == 2 && f.OutCount == 1 &&
		m.Key == key && m.Elem == elem && m.ElemOff == key.Size && m.SlotSize == key.Size+elem.Size &&
		as[elemType](headerFor[[]probe]()).Elem == elem &&
		len(as[structType](elem).Fields) == 3
}

func tablesAgree() bool {
	h := headerFor[probe]()
	fields, u := as[structType](h).Fields, h.uncommon()
	return fields[1].Typ == headerFor[*probe]() && fields[1].Offset == unsafe.Offsetof(probe{}.Next) &&
		*fields[0].Name.Bytes == nameExported|nameHasTag && fields[0].Name.text() == "Count" &&
		u.Mcount == 1 && u.Xcount == 1 && uintptr(u.Moff) >= unsafe.Sizeof(*u) &&
		Methods(h.reflectType())[0].Name == "Error"
}

func callsArrive() bool {
	code, err := NewStub(reflect.ValueOf((*probe).Error))
	if err != nil {
		return errors.Is(err, errors.ErrUnsupported)
	}
	d := New(Spec{Like: reflect.TypeFor[probe](), String: "abi.twin", PkgPath: "abi"})
	p := d.NewPointer(1)
	p.SetMethods([]Method{{Name: "Error", Type: reflect.TypeFor[func() string](), ByWord: code, ByValue: code}})
	twin, ok := Retag(&probe{Count: 7}, reflect.PointerTo(d.Type())).(error)
	return ok && twin.Error() == "7"
}
