package mirror_test

import (
	"bytes"
	_ "embed"
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"net"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"gokernel/interp/internal/mirror"
)

//go:embed fixture_test.go
var fixture string

var (
	fset     = token.NewFileSet()
	packages = importer.ForCompiler(fset, "gc", nil)
)

// compiled holds the types that the host knows, by name.
var compiled = func() map[string]reflect.Type {
	known := map[string]reflect.Type{}
	for _, pointer := range []any{
		new(ast.Expr), new(ast.Ident), new(bytes.Buffer), new(fmt.Formatter), new(fmt.Stringer), new(io.Writer),
		new(net.TCPConn), new(reflect.Type), new(sync.Locker), new(sync.Mutex), new(time.Duration), new(time.Time),
	} {
		t := reflect.TypeOf(pointer).Elem()
		known[t.String()] = t
	}
	return known
}()

// fixtureMethods holds the code of the fixture's methods.
var fixtureMethods = map[string]any{
	"Celsius.String": Celsius.String, "Point.Add": Point.Add, "Point.Scale": (*Point).Scale,
	"Point.area": Point.area, "Point.Sum": Point.Sum, "Level.MarshalText": Level.MarshalText,
	"Level.UnmarshalText": (*Level).UnmarshalText, "Upper.MarshalJSON": (*Upper).MarshalJSON,
	"Handle.String": Handle.String, "Lazy.String": Lazy.String, "Set.String": Set.String,
	"Spilled.String": Spilled.String, "Wide.Mix": Wide.Mix, "NotFound.Error": (*NotFound).Error,
	"NotFound.Timeout": (*NotFound).Timeout, "Code.Error": Code.Error, "Code.Is": Code.Is,
	"Wrapped.Unwrap": Wrapped.Unwrap, "Ints.Len": Ints.Len, "Ints.Less": Ints.Less, "Ints.Swap": Ints.Swap,
	"Ints.Push": (*Ints).Push, "Ints.Pop": (*Ints).Pop, "Counter.Write": (*Counter).Write,
}

// A notebook is a checked cell, and the host of its universe.
type notebook struct {
	*mirror.Universe
	t    testing.TB
	pkg  *types.Package
	pos  token.Pos // in the cell, where its imports are in scope
	code map[*types.Signature]reflect.Value
}

func newNotebook(t testing.TB, source string) *notebook {
	t.Helper()
	if runtime.GOARCH != "amd64" {
		t.Skip("exported methods need amd64")
	}
	n := &notebook{t: t, code: map[*types.Signature]reflect.Value{}}
	n.check(source)
	var err error
	n.Universe, err = mirror.New(n)
	n.must(err)
	return n
}

func (n *notebook) must(err error) {
	n.t.Helper()
	if err != nil {
		n.t.Fatal(err)
	}
}

// check makes source the current cell.
func (n *notebook) check(source string) {
	n.t.Helper()
	file, err := parser.ParseFile(fset, "cell.go", source, 0)
	n.must(err)
	n.pkg, err = (&types.Config{Importer: packages}).Check("main", fset, []*ast.File{file}, nil)
	n.must(err)
	n.pos = file.Name.Pos()
}

func (n *notebook) Compiled(t *types.Named) (reflect.Type, error) {
	if known, ok := compiled[t.Obj().Pkg().Name()+"."+t.Obj().Name()]; ok {
		return known, nil
	}
	return nil, fmt.Errorf("%v is unknown to the host", t)
}

func (n *notebook) Method(m *types.Func) reflect.Value {
	sig, key := m.Signature(), m.Origin().Signature() // no fixture has two instances of a type
	if _, ok := n.code[key]; !ok {
		params := []*types.Var{sig.Recv()}
		for param := range sig.Params().Variables() {
			params = append(params, param)
		}
		layout, err := n.Layout(types.NewSignatureType(nil, nil, nil, types.NewTuple(params...), sig.Results(), sig.Variadic()))
		n.must(err)
		n.code[key] = reflect.New(layout).Elem()
		_, receiver, _ := strings.Cut(sig.Recv().Type().String(), "main.")
		if fn, ok := fixtureMethods[receiver+"."+m.Name()]; ok {
			n.implement(m, fn)
		}
	}
	return n.code[key]
}

// implement makes fn the code of m.
func (n *notebook) implement(m *types.Func, fn any) {
	code := n.Method(m)
	code.Set(mirror.Reinterpret(reflect.ValueOf(fn), code.Type()))
}

func (n *notebook) eval(expr string) types.Type {
	n.t.Helper()
	result, err := types.Eval(fset, n.pkg, n.pos, expr)
	n.must(err)
	return result.Type
}

func (n *notebook) layout(expr string) reflect.Type {
	n.t.Helper()
	layout, err := n.Layout(n.eval(expr))
	n.must(err)
	return layout
}

func (n *notebook) typ(expr string) *mirror.Type {
	n.t.Helper()
	t, err := n.Type(n.eval(expr))
	n.must(err)
	return t
}

func (n *notebook) method(typeExpr, name string) *types.Func {
	m, _, _ := types.LookupFieldOrMethod(n.eval(typeExpr), true, n.pkg, name)
	return m.(*types.Func)
}

// box gives v, which has the memory layout of a notebook's type, as that type.
func (n *notebook) box(typeExpr string, v any) any {
	n.t.Helper()
	return n.typ(typeExpr).Box(mirror.Reinterpret(reflect.ValueOf(v), n.layout(typeExpr)))
}

// twin gives a value of a compiled fixture type as the notebook's same type.
func (n *notebook) twin(v any) any {
	n.t.Helper()
	return n.box(strings.ReplaceAll(reflect.TypeOf(v).String(), "mirror_test.", ""), v)
}

// call evaluates x.name(args...) for an x of the given interface type.
func (n *notebook) call(x any, iface, name string, args ...any) []any {
	n.t.Helper()
	m := n.method(iface, name)
	want, err := n.Layout(m.Type())
	n.must(err)
	fn := n.Universe.Method(x, m, want)
	if fn.Type() != want {
		n.t.Fatalf("%s.%s is a %v, want %v", iface, name, fn.Type(), want)
	}
	var in []reflect.Value
	for _, arg := range args {
		in = append(in, reflect.ValueOf(arg))
	}
	var results []any
	for _, v := range fn.Call(in) {
		results = append(results, v.Interface())
	}
	return results
}

// asMain gives text about the compiled fixture as it would be in package main.
var asMain = strings.NewReplacer("gokernel/interp/internal/mirror_test", "main", "mirror_test", "main").Replace

// agree checks that got and want print alike.
func agree(t *testing.T, what string, got, want any) {
	t.Helper()
	if g, w := asMain(fmt.Sprint(got)), asMain(fmt.Sprint(want)); g != w {
		t.Errorf("%s:\n got %s\nwant %s", what, g, w)
	}
}

// runtimePanic gives the message of the runtime.Error with which f panics.
func runtimePanic(t *testing.T, f func()) (message string) {
	t.Helper()
	defer func() {
		t.Helper()
		r := recover()
		err, ok := r.(runtime.Error)
		if !ok {
			t.Fatalf("recovered %#v, want a runtime.Error", r)
		}
		message = err.Error()
	}()
	f()
	return ""
}
