package mirror

import (
	"go/types"
	"maps"
	"reflect"
	"unsafe"

	"gokernel/interp/internal/gotype"
	"gokernel/interp/internal/mirror/internal/abi"
)

// methodSets gives the methods that the forged type t and *t have now, and
// points their forwarders at the present declarations.
func (b *builder) methodSets(t *Type) (ofValue, ofPointer methodSet) {
	ofValue, ofPointer = methodSet{}, methodSet{}
	valueSelections := methodsOf(t.source)
	for selection := range methodsOf(types.NewPointer(t.source)).Methods() {
		m := selection.Obj().(*types.Func)
		if m.Name() == "_" {
			continue
		}
		f := b.forwarder(t, m, selection.Index(), valueSelections.Lookup(m.Pkg(), m.Name()) != nil)
		if f == nil {
			continue
		}
		ofPointer[f.id] = f
		if f.onValue {
			ofValue[f.id] = f
		}
	}
	return ofValue, ofPointer
}

func methodsOf(t types.Type) *types.MethodSet {
	gotype.Renew(t)
	return types.NewMethodSet(t)
}

// forwarder routes the method m of t along index, the path of its selection. It
// returns nil for a compiled method that the linker has discarded.
func (b *builder) forwarder(t *Type, m *types.Func, index []int, onValue bool) *forwarder {
	hops, holder, holderLayout := follow(t, index[:len(index)-1])
	f := &forwarder{forwarderKey: forwarderKey{id: idOf(m), onValue: onValue}, receiver: t.layout, stubs: map[passing]abi.Code{}}
	if isCompiled(holder) {
		f.layout = b.compiledSignature(holderLayout, f.id)
		if f.layout == nil {
			return nil
		}
		f.identity = f.layout
	} else {
		f.source = m.Type()
		f.layout, f.identity = must(b.Layout(f.source)), b.identity(f.source)
	}

	r := &route{hops: hops}
	if isCompiled(holder) || types.IsInterface(holder) {
		r.arrive = b.dispatchOn(holderLayout, f.id, f.layout)
		if holderLayout.Kind() == reflect.Interface {
			r.embedded = holderLayout
		}
	} else {
		b.callDeclared(r, m, holderLayout)
	}
	if known, ok := t.forwarders[f.forwarderKey]; ok {
		f = known
	}
	t.forwarders[f.forwarderKey] = f
	f.route.Store(r)
	return f
}

// follow walks embedded fields from t to the type that holds a method. It stops
// early at a compiled type, whose own table does the rest.
func follow(t *Type, fields []int) (hops []hop, holder types.Type, layout reflect.Type) {
	holder, layout = t.source, t.layout
	for _, i := range fields {
		if isCompiled(holder) {
			break
		}
		field := layout.Field(i)
		holder, layout = holder.Underlying().(*types.Struct).Field(i).Type(), field.Type
		pointer, isPointer := types.Unalias(holder).(*types.Pointer)
		if isPointer {
			holder, layout = pointer.Elem(), layout.Elem()
		}
		hops = append(hops, hop{field.Offset, isPointer})
	}
	return hops, holder, layout
}

// dispatchOn arrives at an embedded interface or compiled type.
func (u *Universe) dispatchOn(layout reflect.Type, id methodID, signature reflect.Type) arrival {
	return func(addr unsafe.Pointer, args []reflect.Value) []reflect.Value {
		receiver := reflect.NewAt(layout, addr)
		if layout.Kind() == reflect.Interface {
			receiver = receiver.Elem()
		}
		return call(u.bind(u.innermost(receiver.Interface(), id, signature), id, signature), args)
	}
}

// mostEmbedded bounds a chain of values that each get a method from the next.
const mostEmbedded = 1 << 20

// innermost follows such a chain. After w.Writer = w that has no end, and recursion would end the process.
func (u *Universe) innermost(x any, id methodID, signature reflect.Type) any {
	for range mostEmbedded {
		if x == nil {
			return nil
		}
		opened, methods := u.open(x)
		f, ok := methods[id].(*forwarder)
		if !ok || f.layout != signature {
			return x
		}
		r := f.route.Load()
		if r.embedded == nil {
			return x
		}
		x = reflect.NewAt(r.embedded, r.walk(addressIn(opened))).Elem().Interface()
	}
	panic(runtimeError("runtime error: the method " + id.name + " comes from an embedded interface that leads back to itself"))
}

// callDeclared makes r arrive at a notebook's method m, of a type with the given layout.
func (u *Universe) callDeclared(r *route, m *types.Func, layout reflect.Type) {
	code := u.host.Method(m)
	receiverType := types.Unalias(m.Signature().Recv().Type())
	if want := withReceiver(must(u.Layout(receiverType)), must(u.Layout(m.Type()))); !code.IsValid() || code.Type() != want {
		failf("the code of %s is not a %v", m.FullName(), want)
	}
	named, onValue := receiverType.(*types.Named)
	var errNilReceiver error = errNilDereference
	if onValue && len(r.hops) == 0 {
		errNilReceiver = nilReceiverError(named.Obj(), m.Name())
	}
	r.declared, r.byValue, r.code = true, onValue, new(unsafe.Pointer)
	if code.CanAddr() {
		r.code = (*unsafe.Pointer)(code.Addr().UnsafePointer())
	}
	r.arrive = func(addr unsafe.Pointer, args []reflect.Value) []reflect.Value {
		receiver := reflect.NewAt(layout, addr)
		if onValue {
			if addr == nil {
				panic(errNilReceiver)
			}
			receiver = receiver.Elem()
		}
		return call(code, prepend(receiver, args))
	}
}

// visible gives the methods that compiled code can ask for: all but the
// notebook's unexported ones, which need neither table entries nor stubs.
func (s methodSet) visible() methodSet {
	s = maps.Clone(s)
	maps.DeleteFunc(s, func(id methodID, _ method) bool { return isInterpreted(id.pkgPath) })
	return s
}

// methodTable gives the entries for the descriptor of t, a forged T or its *T.
func (b *builder) methodTable(t *Type, methods methodSet) []abi.Method {
	var table []abi.Method
	for id, m := range methods.visible() {
		f := m.(*forwarder)
		entry := abi.Method{Name: id.name, PkgPath: id.pkgPath, Type: f.layout, ByWord: f.stub(passingInInterface(t.layout))}
		entry.ByValue = entry.ByWord
		if t.layout.Kind() != reflect.Pointer {
			entry.ByValue = f.stub(byValue)
		}
		if f.source != nil {
			entry.Type = b.partsOf(t)(f.source)
		}
		table = append(table, entry)
	}
	return table
}
