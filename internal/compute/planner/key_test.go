package planner

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gokernel/internal/device"
	"gokernel/internal/device/op"
	"gokernel/internal/dtype"
)

var recipes = []Recipe{
	Constant{}, Positions{}, Apply{op.Add}, Convert{}, Reshape{}, Gather{}, Scatter{}, Transform{},
	Reduction{Op: op.Add}, View{[]Axis{{From: 0, Step: 1}, {From: 0, Step: 1}}}, Call{device.Scan{}},
}

func TestTheListOfRecipesIsWhole(t *testing.T) {
	file, err := parser.ParseFile(token.NewFileSet(), "recipe.go", nil, 0)
	if err != nil {
		t.Fatal(err)
	}
	for _, decl := range file.Decls {
		if f, ok := decl.(*ast.FuncDecl); ok && f.Name.Name == "describe" {
			name := f.Recv.List[0].Type.(*ast.Ident).Name
			if !slices.ContainsFunc(recipes, func(r Recipe) bool { return reflect.TypeOf(r).Name() == name }) {
				t.Errorf("add a %s to recipes, so that its key is tested", name)
			}
		}
	}
}

// calls has one of each Call that a back end can prepare, with one element in each of its slices.
func calls() (all []Recipe) {
	for method := range reflect.TypeFor[device.Preparer]().Methods() {
		spec := reflect.New(method.Type.In(0)).Elem()
		for _, field := range spec.Fields() {
			if field.Kind() == reflect.Slice {
				field.Set(reflect.MakeSlice(field.Type(), 1, 1))
			}
		}
		if call, ok := spec.Interface().(device.Call); ok {
			all = append(all, Call{call})
		}
	}
	return all
}

// eachChange changes each field beneath v in turn, except parameters, and calls check before it puts that back.
func eachChange(v reflect.Value, path string, check func(path string)) {
	old := reflect.New(v.Type()).Elem()
	old.Set(v)
	defer v.Set(old)
	switch v.Kind() {
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.Tag.Get("plan") != "parameter" {
				eachChange(value, path+"."+field.Name, check)
			}
		}
		return
	case reflect.Slice, reflect.Array:
		for i := range v.Len() {
			eachChange(v.Index(i), fmt.Sprintf("%s[%d]", path, i), check)
		}
		return
	case reflect.Interface:
		inner := reflect.New(v.Elem().Type()).Elem()
		inner.Set(v.Elem())
		eachChange(inner, path+"."+inner.Type().Name(), func(path string) {
			v.Set(inner)
			check(path)
		})
		return
	case reflect.Pointer:
		v.Set(reflect.ValueOf(op.Mul))
	case reflect.Bool:
		v.SetBool(!v.Bool())
	case reflect.Uint8:
		v.SetUint(v.Uint() + 1)
	default:
		v.SetInt(v.Int() + 1)
	}
	check(path)
}

func TestEveryFieldIsInTheKey(t *testing.T) {
	keys := map[string]Recipe{}
	for _, recipe := range slices.Concat(recipes[:len(recipes)-1], calls()) {
		var b builder
		b.kept(8, 8)
		b.kept(8, 8)
		v := b.add(recipe, []int{8, 8}, 0)
		before := string(b.exactKey())
		if other, taken := keys[before]; taken {
			t.Errorf("%#v and %#v have one key", recipe, other)
		}
		keys[before] = recipe
		eachChange(reflect.ValueOf(&b.Nodes[v]).Elem(), "Node", func(path string) {
			if string(b.exactKey()) == before {
				t.Errorf("%s is neither in the key nor tagged as a parameter", path)
			}
		})
	}
}

// randomGraph takes its operations from one source, and its sizes and offsets from another.
func randomGraph(form, sizes *rand.Rand) *builder {
	b := &builder{}
	length := func() int { return []int{1, 2, 3, 4, 6, 8, 12, 128, 130, 256}[sizes.IntN(10)] }
	whole, window := []int{length(), length()}, []int{length(), length()}
	window = []int{min(window[0], whole[0]), min(window[1], whole[1])}
	corner := func() (row, column int) {
		return sizes.IntN(whole[0] - window[0] + 1), sizes.IntN(whole[1] - window[1] + 1)
	}
	values := []int{b.replaced(whole...), b.kept(whole...)}
	for range 1 + form.IntN(6) {
		x, y := values[form.IntN(len(values))], values[form.IntN(len(values))]
		row, column := corner()
		switch form.IntN(7) {
		case 0:
			x = b.roll(x, sizes.IntN(600)-300, sizes.IntN(600)-300)
		case 1:
			x = b.overlay(x, b.apply(op.Neg, b.view(y, window, Inside, row, column)), row, column)
		case 2:
			x = b.view(b.view(x, window, Inside, row, column), whole, Wrap, sizes.IntN(9), sizes.IntN(9))
		case 3:
			b.as(Target, b.add(Reduction{Op: op.Add, In: dtype.Float64}, whole[:1], x))
		case 4:
			turned := b.add(Reshape{}, []int{whole[1], whole[0]}, x)
			x = b.add(View{[]Axis{{From: 1, Step: 1}, {From: 0, Step: 1}}}, whole, turned)
		case 5:
			x = b.add(Gather{}, whole, x, y)
		default:
			x = b.apply(op.Add, x, y)
		}
		values = append(values, x)
	}
	if last := values[len(values)-1]; b.Nodes[last].Recipe != nil {
		b.as(Target, last)
	}
	return b
}

// inFull prints a layout with the code of its kernels, and the parameters that a graph gives them.
func inFull(l *Layout, g *Graph) string {
	var text strings.Builder
	text.WriteString(l.String())
	for _, s := range l.Steps {
		if k, ok := s.Spec.(device.Kernel); ok {
			fmt.Fprintln(&text, k.Kernel.String(), k.Rows, k.Columns, k.Extent, k.Params)
		} else {
			fmt.Fprintf(&text, "%#v\n", s.Spec)
		}
		fmt.Fprintln(&text, s.Params(nil, g))
	}
	return text.String()
}

// So the keys have all that the planner asks of sizes and offsets.
func TestAReusedPlanOrLayoutIsLikeANewOne(t *testing.T) {
	const forms, sizings = 30, 120
	var plans, layouts int64
	for form := range uint64(forms) {
		cache := NewCache()
		for sizing := range uint64(sizings) {
			b := randomGraph(rand.New(rand.NewPCG(form, 1)), rand.New(rand.NewPCG(sizing, form)))
			reused := cache.Find(&b.Graph)
			if reused == nil {
				reused = b.lay(t, cache, Usual)
				cache.Keep(&b.Graph, reused)
			}
			if got, want := inFull(reused, &b.Graph), inFull(b.lay(t, NewCache(), Usual), &b.Graph); got != want {
				t.Fatalf("form %d with sizes %d got\n%s\nand a new plan gives\n%s", form, sizing, got, want)
			}
		}
		p, l := cache.Made()
		plans, layouts = plans+p, layouts+l
	}
	if plans > layouts*3/4 || layouts == forms*sizings {
		t.Errorf("too little was reused to tell: %d plans and %d layouts", plans, layouts)
	}
}

func TestOffsetsAndShapesMakeNoPlans(t *testing.T) {
	cache := NewCache()
	update := func(n, row, column int) {
		var b builder
		x := b.replaced(n, n)
		b.as(Target, b.overlay(x, b.roll(b.view(x, []int{8, 8}, Inside, row, column), row, 0), row, column))
		if cache.Find(&b.Graph) == nil {
			cache.Keep(&b.Graph, b.lay(t, cache, Usual))
		}
	}
	for offset := range 200 * 200 {
		update(256, offset/200, offset%200)
	}
	if plans, layouts := cache.Made(); plans != 1 || layouts != 4 { // one for each remainder of the column
		t.Errorf("offsets made %d plans and %d layouts", plans, layouts)
	}
	for n := range 3 * cacheSize {
		update(300+n, 0, 0)
	}
	if plans, _ := cache.Made(); plans != 1 || cache.layouts.Len() != cacheSize {
		t.Errorf("shapes made %d plans, and left %d layouts", plans, cache.layouts.Len())
	}
}
