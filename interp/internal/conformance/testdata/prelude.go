package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

type Level int16

func (l Level) String() string { return fmt.Sprint("level ", int(l)) }
func (l Level) Size() int      { return int(l) * 3 }

type Point struct {
	X    int
	Y    float64
	Name string
}

func (p Point) Size() int    { return p.X + len(p.Name) }
func (p *Point) Move(by int) { p.X += by }

type Body struct {
	Point
	Cells [3]uint8
	Rank  Level
}

type Sizer interface{ Size() int }

type Fault struct{ Code int }

func (f Fault) Error() string { return fmt.Sprint("fault ", f.Code) }

type Box[T any] struct{ Value T }

func (b Box[T]) Get() T   { return b.Value }
func (b *Box[T]) Set(v T) { b.Value = v }

func choose[T any](first bool, a, b T) T {
	if first {
		return a
	}
	return b
}

func swapped[T any](a, b T) (T, T) { return b, a }

func total[T ~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~float32 | ~float64](xs ...T) (sum T) {
	for _, x := range xs {
		sum += x
	}
	return sum
}

// within maps i to an index of something with n elements.
func within(i, n int) int { return int(uint(i) % uint(n)) }

func at(s []int, i int) int {
	if len(s) == 0 {
		return i
	}
	return s[within(i, len(s))]
}

// tame makes a float safe to convert to any integer type.
func tame(x float64) float64 { return choose(x >= 0 && x < 127, x, 1.5) }

func short(s string) string { return s[:min(len(s), 12)] }

func count(n int) func(func(int) bool) {
	return func(yield func(int) bool) {
		for i := 0; i < n && yield(i); i++ {
		}
	}
}

func try(f func()) {
	defer func() {
		if r := recover(); r != nil {
			fmt.Println("recovered:", r)
		}
	}()
	f()
}

var _, _, _, _, _ = cmp.Less[int], errors.Is, maps.Clone[map[int]int], slices.Max[[]int], strings.Index
