package abi

import (
	"go/constant"
	"go/importer"
	"go/token"
	"go/types"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func TestCheck(t *testing.T) {
	if err := Check(); err != nil {
		t.Fatal(err)
	}
}

// TestAgreesWithToolchain fails when a Go release moves, adds or renames
// anything that this package restates. Read the release's internal/abi,
// runtime/iface.go and reflect/type.go before making it pass again.
func TestAgreesWithToolchain(t *testing.T) {
	pkg, err := importer.ForCompiler(token.NewFileSet(), "source", nil).Import("internal/abi")
	if err != nil {
		t.Fatal(err)
	}
	lookup := func(name string) types.Object {
		obj := pkg.Scope().Lookup(name)
		if obj == nil {
			t.Fatalf("internal/abi no longer has %s", name)
		}
		return obj
	}

	type slot struct {
		name         string
		offset, size int64
	}
	sizes := types.SizesFor("gc", runtime.GOARCH)
	for name, mine := range map[string]any{
		"Type": header{}, "ArrayType": arrayType{}, "ChanType": chanType{}, "PtrType": elemType{},
		"SliceType": elemType{}, "FuncType": funcType{}, "InterfaceType": interfaceType{}, "MapType": mapType{},
		"StructType": structType{}, "StructField": structField{}, "UncommonType": uncommonType{},
		"Method": method{}, "Name": name{}, "EmptyInterface": emptyInterface{},
	} {
		var got, want []slot
		for f := range reflect.TypeOf(mine).Fields() {
			got = append(got, slot{strings.TrimSuffix(f.Name, "_"), int64(f.Offset), int64(f.Type.Size())})
		}
		fields := slices.Collect(lookup(name).Type().Underlying().(*types.Struct).Fields())
		for i, offset := range sizes.Offsetsof(fields) {
			want = append(want, slot{strings.TrimSuffix(fields[i].Name(), "_"), offset, sizes.Sizeof(fields[i].Type())})
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s is laid out as %v, but this package has %v", name, want, got)
		}
	}

	flags := map[string]int64{
		"TFlagUncommon": flagUncommon, "TFlagNamed": flagNamed, "TFlagRegularMemory": flagRegularMemory,
		"TFlagGCMaskOnDemand": flagGCMaskOnDemand, "TFlagDirectIface": flagDirectIface,
		"TFlagExtraStar": 1 << 1, // New clears it
	}
	for _, name := range pkg.Scope().Names() {
		if c, ok := lookup(name).(*types.Const); ok && c.Type() == lookup("TFlag").Type() {
			if want, _ := constant.Int64Val(c.Val()); flags[name] != want {
				t.Errorf("%s is %#x, but this package has %#x", name, want, flags[name])
			}
			delete(flags, name)
		}
	}
	if len(flags) > 0 {
		t.Errorf("internal/abi no longer has %v", flags)
	}
}

func TestNamesRoundTrip(t *testing.T) {
	for _, text := range []string{"", "x", strings.Repeat("long", 5000)} {
		n := newName(0, text, "", "some/package")
		if n.text() != text || n.pkgPath() != "some/package" || n.exported() {
			t.Errorf("a name of %d bytes came back with %d, in package %q", len(text), len(n.text()), n.pkgPath())
		}
	}
}
