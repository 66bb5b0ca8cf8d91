// This prints what the specification leaves open and the kernel copies from the toolchain:
// the words of run-time errors, and the order of loads and calls in a statement.
package main

import "fmt"

type T int

func (T) M() {}

// boxed is a package's variable, so that the compiler cannot call its method directly.
var boxed interface{ M() } = (*T)(nil)

func try(f func()) {
	defer func() { fmt.Println(recover()) }()
	f()
}

func main() {
	var pointer *T
	var saved func() bool
	negative, large, list, text := -1, 1<<62, make([]int, 2, 3), "ab"
	try(func() { _ = list[negative] })
	try(func() { _ = list[large] })
	try(func() { _ = list[negative:] })
	try(func() { _ = list[:large] })
	try(func() { _ = list[large:] })
	try(func() { _ = list[:1:large] })
	try(func() { _ = list[:large:3] })
	try(func() { _ = list[large:1:3] })
	try(func() { _ = text[:large] })
	try(func() { _ = [3]int(list) })
	try(func() { fmt.Println(*pointer) })
	try(func() { fmt.Println(1 << negative) })
	try(func() { fmt.Println(1 / (negative + 1)) })
	try(func() { list = make([]int, negative) })
	try(func() { list = make([]int, 1, large) })
	try(func() { boxed.M() })
	try(func() { _ = any(text).(int) })
	try(func() { _ = any(text).(error) })
	try(func() {
		for range func(yield func() bool) { yield(); yield() } {
			break
		}
	})
	try(func() {
		for range func(yield func() bool) { saved = yield } {
		}
		saved()
	})
	try(func() {
		for range func(yield func() bool) { try(func() { yield() }); yield() } {
			panic("in the body")
		}
	})
	try(func() {
		for range func(yield func() bool) { try(func() { yield() }) } {
			panic("in the body")
		}
	})

	total := 1
	visit := func() int { total *= 10; return 2 }
	total += visit()
	fmt.Println(total, visit(), total)
}
