package toolchain

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"testing"

	"golang.org/x/tools/go/ssa"
	"golang.org/x/tools/go/ssa/ssautil"
)

// instructionsOf builds some declarations, and lists the code of all their functions, closures and wrappers.
func instructionsOf(t *testing.T, declarations string) (all []ssa.Instruction) {
	t.Helper()
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "", "package p\n"+declarations, 0)
	if err != nil {
		t.Fatal(err)
	}
	pkg, _, err := ssautil.BuildPackage(new(types.Config), fset, types.NewPackage("p", "p"), []*ast.File{file}, ssa.BareInits)
	if err != nil {
		t.Fatal(err)
	}
	for function := range ssautil.AllFunctions(pkg.Prog) {
		for _, block := range function.Blocks {
			all = append(all, block.Instrs...)
		}
	}
	return all
}

func callsBuiltin(name string) func(ssa.Instruction) bool {
	return func(in ssa.Instruction) bool {
		call, ok := in.(*ssa.Call)
		return ok && call.Call.Value.Name() == name
	}
}

func storesState(state int64) func(ssa.Instruction) bool {
	return func(in ssa.Instruction) bool {
		store, ok := in.(*ssa.Store)
		if !ok {
			return false
		}
		value, ok := store.Val.(*ssa.Const)
		return ok && value.Value != nil && value.Int64() == state
	}
}

// slicedArray gives the new array that the instruction slices, if package ssa has given it that comment.
func slicedArray(in ssa.Instruction, comment string) *ssa.Alloc {
	if slice, ok := in.(*ssa.Slice); ok {
		if array, ok := slice.X.(*ssa.Alloc); ok && array.Comment == comment {
			return array
		}
	}
	return nil
}

func fillsVarargsInOrder(in ssa.Instruction) bool {
	array := slicedArray(in, "varargs")
	if array == nil {
		return false
	}
	var stored []string
	for _, referrer := range *array.Referrers() {
		if element, ok := referrer.(*ssa.IndexAddr); ok {
			if store, ok := (*element.Referrers())[0].(*ssa.Store); ok {
				stored = append(stored, store.Val.Name())
			}
		}
	}
	return slices.Equal(stored, []string{"a", "b", "c"})
}

func panicsAfterTestingTheState(in ssa.Instruction) bool {
	if _, ok := in.(*ssa.Panic); !ok || in.Block().Comment != "yield-invalid" {
		return false
	}
	before := in.Block().Preds[0].Instrs
	branch, ok := before[len(before)-1].(*ssa.If)
	if !ok {
		return false
	}
	test, ok := branch.Cond.(*ssa.BinOp)
	if !ok {
		return false
	}
	load, ok := test.X.(*ssa.UnOp)
	return ok && load.Op == token.MUL
}

func TestPackageSSAStillBuildsWhatTheLoweringLooksFor(t *testing.T) {
	const rangeFunc = "func f(seq func(func() bool)) { for range seq { defer f(nil) } }"
	for _, c := range []struct {
		what, where, declarations string
		matches                   func(ssa.Instruction) bool
	}{
		{`an array "varargs", filled in order`, "unpack", "func g(...int) {}; func f(a, b, c int) { g(a, b, c) }", fillsVarargsInOrder},
		{`an array "makeslice", at its slice's position`, "emitSlice", "func f(n int) []int { return make([]int, n, 4) }", func(in ssa.Instruction) bool {
			array := slicedArray(in, "makeslice")
			return array != nil && array.Pos() == in.Pos()
		}},
		{`a block "for.body" that heads a loop without a condition`, "isHeader", "func f() { for { f() } }", func(in ssa.Instruction) bool {
			return in.Block().Comment == "for.body" && slices.Contains(in.Block().Preds, in.Block())
		}},
		{`a block "yield-invalid", after a test of the state`, "emitPanic", rangeFunc, panicsAfterTestingTheState},
		{`a panic in a block "rangefunc.resume.busy"`, "emitPanic", rangeFunc, func(in ssa.Instruction) bool {
			_, panics := in.(*ssa.Panic)
			return panics && in.Block().Comment == "rangefunc.resume.busy"
		}},
		{"the state -1 for a body that is running", "rt.BadYield", rangeFunc, func(in ssa.Instruction) bool {
			return storesState(-1)(in) && in.Parent().Parent() != nil
		}},
		{"the state -2 for a loop that is over", "rt.BadYield", rangeFunc, func(in ssa.Instruction) bool {
			return storesState(-2)(in) && in.Parent().Parent() == nil
		}},
		{"a call of ssa:deferstack", "the table of builtins", rangeFunc, callsBuiltin("ssa:deferstack")},
		{"a call of ssa:wrapnilchk", "the table of builtins", "type T int; func (T) M() {}; var X any = new(T)", callsBuiltin("ssa:wrapnilchk")},
		{"a recover block that loads the results", "declareResults", "func f() (n int) { defer f(); return }", func(in ssa.Instruction) bool {
			load, ok := in.(*ssa.UnOp)
			return ok && load.Op == token.MUL && in.Block() == in.Parent().Recover
		}},
	} {
		if !slices.ContainsFunc(instructionsOf(t, c.declarations), c.matches) {
			t.Errorf("For %#q, package ssa no longer makes %s. Look at %s under interp/internal.", c.declarations, c.what, c.where)
		}
	}
}
