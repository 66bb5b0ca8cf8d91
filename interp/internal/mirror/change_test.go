package mirror_test

import (
	"fmt"
	"go/token"
	"go/types"
	"reflect"
	"strings"
	"sync"
	"testing"
)

const changing = `package main
	import ("fmt"; "os")
	var (_ fmt.Stringer; _ os.File)
	type ID int
	type User struct{ ID }
	type Team struct{ Members []User }
	type Other int`

// declare gives ID a method in a later cell, in place of old unless that is nil.
func (n *notebook) declare(old *types.Func, receiver, name, signature string, code any) (*types.Func, error) {
	id, sig := n.eval("ID").(*types.Named), n.eval(signature).(*types.Signature)
	recv := types.NewParam(token.NoPos, n.pkg, "", n.eval(receiver))
	m := types.NewFunc(token.NoPos, n.pkg, name, types.NewSignatureType(recv, nil, nil, sig.Params(), sig.Results(), false))
	if old == nil {
		id.AddMethod(m)
	} else {
		*old = *m
		m = old
	}
	if code != nil {
		n.implement(m, code)
	}
	return m, n.MethodsChanged(id)
}

func (n *notebook) mustDeclare(old *types.Func, receiver, name, signature string, code any) *types.Func {
	n.t.Helper()
	m, err := n.declare(old, receiver, name, signature, code)
	n.must(err)
	return m
}

func TestAddingAMethod(t *testing.T) {
	n := newNotebook(t, changing)
	type user struct{ id int }
	team := struct{ members []user }{[]user{{1}}}
	id, other := n.typ("ID"), n.box("Other", 1)
	oldID, oldUser, oldTeam := n.box("ID", 1), n.box("*User", &user{2}), n.box("Team", team)
	agree(t, "before", fmt.Sprint(oldID, oldUser, oldTeam), "1 &{2} {[{1}]}")

	n.mustDeclare(nil, "ID", "String", "func() string", func(id int) string { return fmt.Sprint("#", id) })
	agree(t, "after", fmt.Sprint(id.Box(reflect.ValueOf(1)), n.box("*User", &user{2}), n.box("Team", team)), "#1 #2 {[#1]}")
	if n.box("Other", 1) != other {
		t.Error("an unrelated type changed")
	}
	for expr, old := range map[string]any{"ID": oldID, "*User": oldUser, "Team": oldTeam} {
		if _, ok := n.typ(expr).Assert(old); !ok {
			t.Errorf("a %s boxed earlier is no longer one", expr)
		}
	}
	if same, _ := n.typ("interface{ String() string }").Assert(oldID); same.Interface() != oldID {
		t.Error("an assertion made an old value differ from itself")
	}
	agree(t, "an old value's new method", n.call(oldUser, "fmt.Stringer", "String"), "[#2]")
	stringer, _ := n.typ("fmt.Stringer").Assert(oldID)
	agree(t, "an old value as a Stringer", stringer.Interface(), "#1")
}

func TestChangesThatCompiledCodeCannotSee(t *testing.T) {
	n := newNotebook(t, changing)
	m := n.mustDeclare(nil, "ID", "String", "func() string", nil)
	x := n.box("ID", 1)
	n.implement(m, func(int) string { return "first" })
	agree(t, "code supplied late", x, "first")

	n.mustDeclare(m, "ID", "String", "func() string", func(int) string { return "second" })
	agree(t, "redefined", x, "second")

	n.mustDeclare(nil, "ID", "twice", "func() int", func(id int) int { return 2 * id })
	agree(t, "an unexported method", n.call(x, "interface{ twice() int }", "twice"), "[2]")
	if n.box("ID", 1) != x {
		t.Error("the dynamic type changed")
	}
}

func TestReplacingAndRemovingAMethod(t *testing.T) {
	n := newNotebook(t, changing)
	m := n.mustDeclare(nil, "ID", "String", "func() string", func(int) string { return "value" })
	first := n.box("ID", 1)
	printed := func() string { return fmt.Sprint(n.box("ID", 1), " ", n.box("[]*ID", []*int{nil})) }

	n.mustDeclare(m, "*ID", "String", "func() string", func(*int) string { return "pointer" })
	agree(t, "on the pointer", printed(), "1 [pointer]")
	n.mustDeclare(m, "*ID", "String", "func() int", nil)
	agree(t, "with another signature", printed(), "1 [<nil>]")

	n.mustDeclare(m, "ID", "_", "func()", nil)
	agree(t, "methods left", reflect.TypeOf(n.box("*ID", new(int))).NumMethod(), 0)
	if _, ok := n.typ("fmt.Stringer").Assert(first); ok {
		t.Error("a removed method still satisfies an interface")
	}
	agree(t, "calling it", runtimePanic(t, func() { n.call(first, "fmt.Stringer", "String") }), "runtime error: main.ID has no method String")
	agree(t, "compiled code that holds an old value", first, "value")
}

func TestFailedChangeChangesNothing(t *testing.T) {
	n := newNotebook(t, changing)
	before := n.box("ID", 1)
	m, err := n.declare(nil, "ID", "Open", "func() *os.File", nil)
	if err == nil || !strings.Contains(err.Error(), "os.File is unknown") {
		t.Fatalf("got error %v", err)
	}
	n.mustDeclare(m, "ID", "_", "func()", nil)
	if n.box("ID", 1) != before {
		t.Error("the dynamic type changed")
	}
}

func TestUnboxedTypesCostNothing(t *testing.T) {
	n := newNotebook(t, changing)
	n.layout("Team")
	n.mustDeclare(nil, "ID", "String", "func() string", nil)
	agree(t, "methods that the host was asked for", len(n.code), 0)
}

// There are so many changes that the stubs run out unless versions share them.
func TestChangesWhileGoroutinesRun(t *testing.T) {
	n := newNotebook(t, changing)
	n.mustDeclare(nil, "ID", "String", "func() string", func(int) string { return "id" })
	user, stringer, str := n.typ("User"), n.typ("fmt.Stringer"), n.method("fmt.Stringer", "String")
	zero := reflect.Zero(n.layout("User"))

	done := make(chan struct{})
	var running sync.WaitGroup
	defer running.Wait()
	defer close(done)
	running.Go(func() {
		for {
			select {
			case <-done:
				return
			default:
			}
			x := user.Box(zero)
			_, isUser := user.Assert(x)
			_, isStringer := stringer.Assert(x)
			if !isUser || !isStringer || fmt.Sprint(x) != "id" || n.Universe.Method(x, str, reflect.TypeFor[func() string]()).Call(nil)[0].String() != "id" {
				t.Error("a User misbehaved during a change")
				return
			}
		}
	})
	var m *types.Func
	for i := range 1100 {
		m = n.mustDeclare(m, "ID", []string{"Odd", "Even"}[i%2], "func()", nil)
	}
}
