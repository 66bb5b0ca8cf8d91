package mirror_test

import (
	"fmt"
	"reflect"
	"testing"
)

func BenchmarkRunTime(b *testing.B) {
	n := newNotebook(b, fixture)
	point, shape, area := n.typ("Point"), n.typ("Shape"), n.method("Shape", "area")
	variable, x, stringer := reflect.New(n.layout("Point")).Elem(), n.twin(Point{2, 3}), n.twin(Lazy(func() string { return "" })).(fmt.Stringer)
	signature, err := n.Layout(area.Type())
	n.must(err)
	for name, operation := range map[string]func(){
		"Box":             func() { point.Box(variable) },
		"AssertConcrete":  func() { point.Assert(x) },
		"AssertInterface": func() { shape.Assert(x) },
		"BindAndCall":     func() { n.Universe.Method(x, area, signature).Call(nil) },
		"CompiledCall":    func() { _ = stringer.String() },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				operation()
			}
		})
	}
}
