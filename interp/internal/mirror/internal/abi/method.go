package abi

import (
	"cmp"
	"reflect"
	"slices"
	"unsafe"
)

// Code is the address of a function's first instruction.
type Code struct{ pc unsafe.Pointer }

// A Method is an entry in a type's method table.
type Method struct {
	Name    string
	PkgPath string       // empty if the method is exported
	Type    reflect.Type // without the receiver
	ByWord  Code         // takes the receiver as an interface's data word
	ByValue Code         // takes the receiver itself
}

// SetMethods fills the draft's method table.
func (d *Draft) SetMethods(methods []Method) {
	u := d.header.uncommon()
	for i, m := range slices.SortedFunc(slices.Values(methods), tableOrder) {
		var flags byte
		if m.PkgPath == "" {
			flags = nameExported
			u.Xcount++
		}
		d.methods[i] = method{
			Name: newName(flags, m.Name, "", m.PkgPath).pin(),
			Mtyp: pin(Word(m.Type)),
			Ifn:  pin(m.ByWord.pc),
			Tfn:  pin(m.ByValue.pc),
		}
		u.Mcount++
	}
}

// tableOrder is the order that the runtime expects when it matches a type's
// methods with an interface's in a single pass.
func tableOrder(a, b Method) int {
	if (a.PkgPath == "") != (b.PkgPath == "") {
		return cmp.Compare(a.PkgPath, b.PkgPath)
	}
	return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.PkgPath, b.PkgPath))
}

// Methods lists the methods of the concrete type t: first the exported ones, as
// reflect numbers them, and then those that reflect hides. A method's Type is
// nil if the linker has discarded it.
func Methods(t reflect.Type) []Method {
	h := headerOf(t)
	u := h.uncommon()
	var methods []Method
	for _, entry := range u.methods() {
		n := name{resolveName(unsafe.Pointer(h), entry.Name)}
		m := Method{
			Name:    n.text(),
			Type:    resolveType(h, entry.Mtyp).reflectType(),
			ByWord:  Code{resolveCode(h, entry.Ifn)},
			ByValue: Code{resolveCode(h, entry.Tfn)},
		}
		if !n.exported() {
			m.PkgPath = cmp.Or(n.pkgPath(), name{resolveName(unsafe.Pointer(h), u.PkgPath)}.text())
		}
		methods = append(methods, m)
	}
	return methods
}

// Func gives c as a function of type t.
func (c Code) Func(t reflect.Type) reflect.Value {
	closure := &c // a func value points at the address of its code
	return reflect.NewAt(t, unsafe.Pointer(&closure)).Elem()
}
