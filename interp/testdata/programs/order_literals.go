package main

import "fmt"

type P struct{ X, Y int }

type R struct {
	N int
	S []int
	M map[int]int
	P *P
	E any
}

var g int

func inc() int { g++; return g }

func sum(p P) int { return p.X + p.Y }

func grow(p *P) int { p.X += 100; return inc() }

func main() {
	for _, f := range []func(){
		func() { fmt.Println(P{g, inc()}) },
		func() { fmt.Println(P{Y: g, X: inc()}) },
		func() { fmt.Println([]int{g, inc(), g, inc()}) },
		func() { fmt.Println([...]int{2: g, 0: inc()}) },
		func() { fmt.Println(&P{g, inc()}) },
		func() { fmt.Println(&[]int{g, inc()}) },
		func() { fmt.Println([]P{{g, 1}, {inc(), g}}) },
		func() { fmt.Println([][]int{{g}, {inc()}}) },
		func() { ps := []*P{{g, 1}, {inc(), g}}; fmt.Println(*ps[0], *ps[1]) },
		func() { fmt.Println(map[int]int{g: inc(), 5: g, 6: inc()}) },
		func() { fmt.Println(map[int]P{1: {g, inc()}, 2: {g, inc()}}) },
		func() { fmt.Println(R{N: g, S: []int{g}, M: map[int]int{1: g, 2: inc()}, E: inc()}) },
		func() { fmt.Println(R{N: g, S: make([]int, g), E: inc()}) },
		func() { p, n := P{g, 1}, inc(); fmt.Println(p, n) },

		// A call gets a finished literal.
		func() { fmt.Println([]int{g, sum(P{g, inc()}), inc()}) },
		func() { fmt.Println(grow(&P{g, inc()}), inc()) },
		func() { fmt.Println([]int{g, inc()}[:1], inc()) },
		func() { n := (&P{g, inc()}).X + inc(); fmt.Println(n) },
		func() { p := &P{g, 1}; p.X = inc(); grow(p); fmt.Println(*p) },
		func() { p := P{1, 2}; p = P{p.Y, p.X + inc()}; fmt.Println(p) },

		// Some values are copied on their way into an interface.
		func() { fmt.Println(P{g, 1}, &P{g, 1}, g == 0, uint8(g), inc()) },
		func() { fmt.Println([]int{g}, [1]int{g}, struct{ N int }{g}, g+1, inc()) },
		func() { fmt.Println([]any{g, P{g, 1}, g == 0, inc()}) },
	} {
		g = 0
		f()
	}
}
