package mirror_test

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"reflect"
	"testing"
	"time"
)

func TestOneTypePerIdenticalType(t *testing.T) {
	n := newNotebook(t, fixture)
	if n.typ("[]Spot") != n.typ("[]Point") || n.typ("byte") != n.typ("uint8") || n.typ("1") != n.typ("int") {
		t.Error("identical types have different Types")
	}

	old := n.twin(Level(1))
	n.check("package mirror_test; type Level int")
	if _, ok := n.typ("Level").Assert(old); ok || old == n.twin(Level(1)) {
		t.Error("a redefined type is taken for the old one")
	}
	agree(t, "the error", n.typ("Level").AssertionError(old, "interface {}"),
		"interface conversion: interface {} is main.Level, not main.Level (types from different scopes)")
}

func TestBoxCopies(t *testing.T) {
	n := newNotebook(t, fixture)
	variable := reflect.New(n.layout("Point")).Elem()
	x := n.typ("Point").Box(variable)
	variable.Field(0).SetInt(1)
	agree(t, "the boxed value", x, Point{})
}

// checkAssertions compares x.(T) in the notebook with the compiled x.(T).
func checkAssertions[T any](t *testing.T, n *notebook, expr string) {
	t.Helper()
	for _, v := range []any{
		nil, 1.5, Celsius(1), Point{1, 2}, &Point{}, Circle{}, Label{}, &Counter{}, &NotFound{}, []Point{{}},
		time.Second, new(bytes.Buffer), time.Time{}, Stamp{}, &Conn{}, &net.OpError{Err: io.EOF},
	} {
		x := v
		if _, isOpError := v.(*net.OpError); v != nil && !isOpError {
			x = n.twin(v)
		}
		what, typ := fmt.Sprintf("%T to %s", v, expr), n.typ(expr)
		want, wantOK := v.(T)
		got, ok := typ.Assert(x)
		if ok != wantOK || got.Type() != n.layout(expr) || !ok && !got.IsZero() {
			t.Errorf("%s: got a %v and %v, want %v", what, got.Type(), ok, wantOK)
		} else if ok {
			agree(t, what, fmt.Sprintf("%#v", typ.Box(got)), fmt.Sprintf("%#v", want))
		} else {
			agree(t, what, runtimePanic(t, func() { panic(typ.AssertionError(x, "interface {}")) }), runtimePanic(t, func() { _ = v.(T) }))
		}
	}
}

func TestAssert(t *testing.T) {
	n := newNotebook(t, fixture)
	checkAssertions[float64](t, n, "float64")
	checkAssertions[Celsius](t, n, "Celsius")
	checkAssertions[*Point](t, n, "*Point")
	checkAssertions[[]Point](t, n, "[]Point")
	checkAssertions[time.Time](t, n, "time.Time")
	checkAssertions[Stamp](t, n, "Stamp")
	checkAssertions[any](t, n, "any")
	checkAssertions[error](t, n, "error")
	checkAssertions[fmt.Stringer](t, n, "fmt.Stringer")
	checkAssertions[io.Writer](t, n, "io.Writer")
	checkAssertions[Shape](t, n, "Shape")
	checkAssertions[Adder](t, n, "Adder")
	checkAssertions[Scaler](t, n, "Scaler")
	checkAssertions[Timeout](t, n, "Timeout")
	checkAssertions[interface {
		Shape
		Scaler
	}](t, n, "interface{ Shape; Scaler }")
	checkAssertions[interface{ area() Level }](t, n, "interface{ area() Level }") // alike only in layout
	checkAssertions[interface{ String() Upper }](t, n, "interface{ String() Upper }")
}

func TestMethod(t *testing.T) {
	n := newNotebook(t, fixture)
	circle := &Circle{1, Point{2, 3}}
	label := n.twin(Label{Circle: circle, Celsius: 4})
	n.call(label, "Scaler", "Scale", 2)
	agree(t, "Scale through a pointer and a field", circle.Point, Point{4, 6})
	agree(t, "Sum", n.call(label, "Summer", "Sum", "=", 1, 2), "[=10 [1 2]]")
	agree(t, "Add", n.call(label, "Adder", "Add", struct{ F0, F1 int }{1, 1}), "[{5 7}]")

	framed := n.box("Framed", struct {
		width int
		shape any
	}{1, label})
	agree(t, "area through an interface", n.call(framed, "Shape", "area"), "[24]")

	var counter Counter
	n.call(n.twin(&counter), "sync.Locker", "Lock")
	agree(t, "TryLock after Lock", counter.TryLock(), false)

	var buffer bytes.Buffer
	n.call(n.twin(Log{Buffer: &buffer}), "io.Writer", "Write", []byte("promoted, "))
	n.call(&buffer, "interface{ WriteString(string) (int, error) }", "WriteString", "compiled")
	agree(t, "the buffer", &buffer, "promoted, compiled")
	agree(t, "Close through an unexported field", n.call(n.twin(&Conn{}), "interface{ Close() error }", "Close")[0], new(Conn).Close())
}

func TestNilOnTheWay(t *testing.T) {
	n := newNotebook(t, fixture)
	for _, v := range []Shape{nil, (*Point)(nil), (*Circle)(nil), Label{}, (*Label)(nil), Framed{}} {
		var x any
		if v != nil {
			x = n.twin(v)
		}
		agree(t, fmt.Sprintf("%T", v), runtimePanic(t, func() { n.call(x, "Shape", "area") }), runtimePanic(t, func() { v.area() }))
	}
	agree(t, "a nil pointer receiver", n.call(n.twin((*NotFound)(nil)), "Timeout", "Timeout"), "[true]")
}
