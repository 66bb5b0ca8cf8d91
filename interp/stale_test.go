package interp_test

import (
	"fmt"
	"strings"
	"testing"
)

// Each step lets a tensor escape the counting, so only a collection can make room for the next.
func TestADeadRegisterHidesNoTensorFromACollection(t *testing.T) {
	s := newSession(t)
	s.run(`
		type record struct{ image *tensor.Tensor }
		x, queue := tensor.Ones(512, 512), make(chan *tensor.Tensor, 1)
		var shelf sync.Map
		func load() any { return &record{x.Add(1)} }
		func use(r any) { shelf.Store(0, r); r.(*record).image.Sum().Item(); shelf.Delete(0) }
		gpumem.SetLimit(4 << 20)`)
	for _, step := range []string{
		"queue <- x.Add(1); (<-queue).Sum().Item()",
		"queue <- x.Add(1); y := <-queue; if x != nil { y.Sum().Item() }",
		"queue <- x.Add(1); y := <-queue; for range 2 { y.Sum().Item() }",
		"use(load())",
		"r := load(); for range 2 { use(r) }",
	} {
		for _, around := range []string{"func() {\n%s}()", "for range 2 {\n%s}"} {
			s.run(fmt.Sprintf(around, strings.Repeat("{ "+step+" }\n", 5)))
			s.expect("gpumem.Allocated() >> 20", "1")
		}
	}
}
