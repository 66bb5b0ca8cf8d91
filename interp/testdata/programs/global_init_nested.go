package main

import "fmt"

type gauge struct{ offset int }

func (g gauge) read() int { return g.offset + scale }

type counter struct{}

func (counter) count() int { calls++; return calls }

func note(name string, value int) int {
	fmt.Print(name, " ")
	return value
}

var (
	reading       = note("reading", func() int { return gauge{}.read() }())
	shadowed      = note("shadowed", func() int { base := 1; return base }())
	first, offset = note("first", offset), note("offset", 3)
	scale         = note("scale", base*2)
	base          = note("base", 5)
	counted       = interface{ count() int }(counter{}).count()
	calls         int
	table         = [...]int{1, 2, 3}
)

const size = len(table)

func main() { fmt.Println(reading, shadowed, first, counted, calls, size) }
