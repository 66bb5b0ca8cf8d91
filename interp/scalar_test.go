package interp_test

import (
	"fmt"
	"testing"
)

// BenchmarkScalarLoop shows what the undo log costs code that stores numbers.
func BenchmarkScalarLoop(b *testing.B) {
	for name, loop := range map[string]string{
		"variable":   "for i := range n { sum += i }",
		"elements":   "for i := range n { a[i&63] += i }",
		"method":     "for i := range n { p.move(i) }",
		"map":        "for i := range n { m[i&63] += i }",
		"append":     "for i := range n { a = append(a[:1], i) }",
		"random":     "for range n { f += r.Float64() }",
		"withTensor": "for range n / 50 { for i := range 50 { a[i] += i }; x = x.Add(1) }",
	} {
		b.Run(name, func(b *testing.B) {
			s := newSession(b)
			s.run(fmt.Sprintf(`
				import "math/rand/v2"
				type point struct{ x, y int }
				func (p *point) move(by int) { p.x += by; p.y -= by }
				n, sum, f, a, m, p := %d, 0, 0.0, make([]int, 64), map[int]int{}, &point{}
				r, x := rand.New(rand.NewPCG(1, 2)), tensor.Zeros(4)`, b.N))
			b.ResetTimer()
			s.run(loop)
		})
	}
}
