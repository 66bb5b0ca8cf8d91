package toolchain

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"reflect"
	"strings"
	"testing"
)

// checkInto type-checks more declarations into a package, as the checker does with each cell.
func checkInto(pkg *types.Package, declarations string) error {
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "", "package main\n"+declarations, 0)
	if err != nil {
		return err
	}
	return types.NewChecker(nil, fset, pkg, nil).Files([]*ast.File{file})
}

func checked(t *testing.T, declarations string) *types.Package {
	t.Helper()
	pkg := types.NewPackage("main", "main")
	if err := checkInto(pkg, declarations); err != nil {
		t.Fatal(err)
	}
	return pkg
}

func fieldsOf(t reflect.Type) (names []string) {
	for field := range t.Fields() {
		if field.Anonymous {
			names = append(names, fieldsOf(field.Type)...)
		} else {
			names = append(names, field.Name)
		}
	}
	return names
}

func TestOverwrittenObjectsHaveTheFieldsThatWereReviewed(t *testing.T) {
	for typ, want := range map[reflect.Type]string{
		reflect.TypeFor[types.Func]():  "parent pos pkg name typ order_ scopePos_ hasPtrRecv_ origin",
		reflect.TypeFor[types.Named](): "check obj allowNilRHS allowNilUnderlying inst mu state_ fromRHS tparams underlying finite methods loader",
		reflect.TypeFor[types.Scope](): "parent children number elems pos end comment isFunc",
	} {
		if got := strings.Join(fieldsOf(typ), " "); got != want {
			t.Errorf("%v now has the fields %q, and had %q. Packages check and gotype assign one such value over another: "+
				"see that no new field points back at the value, or is cached elsewhere.", typ, got, want)
		}
	}
}

func TestAPackagesScopeCanBeEmptiedAndFilledAgain(t *testing.T) {
	pkg := checked(t, "var kept, replaced int")
	kept := pkg.Scope().Lookup("kept")
	*pkg.Scope() = *types.NewScope(types.Universe, token.NoPos, token.NoPos, "")
	pkg.Scope().Insert(kept)
	if err := checkInto(pkg, "var replaced string; var _ int = kept"); err != nil {
		t.Errorf("Look at round in check/check.go: %v", err)
	}
}

func TestAMethodCanBeOverwritten(t *testing.T) {
	pkg := checked(t, "type T int; func (T) M() int { return 0 }; func (T) N() string { return `` }; var _ int = T(0).M()")
	named := pkg.Scope().Lookup("T").Type().(*types.Named)
	method := named.Method(0)

	*method = *types.NewFunc(token.NoPos, pkg, "M", named.Method(1).Signature())
	if err := checkInto(pkg, "var _ string = T(0).M(); var _ interface{ M() string } = T(0)"); err != nil {
		t.Errorf("A method keeps its old signature. Look at declareMethod in check/methods.go: %v", err)
	}
	*method = *types.NewFunc(token.NoPos, pkg, "_", method.Signature())
	if checkInto(pkg, "var _ = T.M") == nil {
		t.Error("A method that is renamed _ is still found. Look at declareMethod in check/methods.go.")
	}
}

func TestAnOverwrittenInstanceTakesItsMethodsAfresh(t *testing.T) {
	pkg := checked(t, "type G[E any] int; func (G[E]) M() (_ int) { return }; func (G[E]) N() (_ E) { return }; var x G[string]; var _ int = x.M()")
	instance := pkg.Scope().Lookup("x").Type().(*types.Named)
	generic := instance.Origin()
	*generic.Method(0) = *types.NewFunc(token.NoPos, pkg, "M", generic.Method(1).Signature())

	fresh, err := types.Instantiate(nil, generic, []types.Type{types.Typ[types.String]}, false)
	if err == nil {
		reflect.ValueOf(instance).Elem().Set(reflect.ValueOf(fresh).Elem())
		err = checkInto(pkg, "var _ string = x.M()")
	}
	if err != nil {
		t.Errorf("Look at Renew in gotype/renew.go: %v", err)
	}
}
