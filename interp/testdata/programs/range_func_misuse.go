package main

import (
	"fmt"
	"go/token"
)

type tagged[T any] struct{}

func try(f func()) {
	defer func() { fmt.Println(recover().(error)) }()
	f()
}

func main() {
	try(func() {
		for range func(yield func() bool) { yield(); yield() } {
			break
		}
	})
	try(func() {
		for range func(yield func() bool) { defer yield(); yield() } {
			panic(1)
		}
	})
	try(func() {
		for range func(yield func() bool) { defer func() { recover() }(); yield() } {
			panic(1)
		}
	})
	try(func() {
		var late func() bool
		for range func(yield func() bool) { late = yield } {
		}
		late()
	})
	fmt.Printf("%T\n", tagged[map[token.Pos]tagged[token.Pos]]{})
}
