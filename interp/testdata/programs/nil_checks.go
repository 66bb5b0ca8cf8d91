package main

import "fmt"

func try(f func()) {
	defer func() { fmt.Println(recover()) }()
	f()
}

func main() {
	var p *[2]int
	try(func() { fmt.Println(&*p) })
	try(func() {
		for i := range *p {
			fmt.Println(i)
		}
	})
	try(func() { n := 2; _ = make([]int, n, 1) })
	both := make(chan int)
	var receiving <-chan int = both
	switch both {
	case receiving:
		fmt.Println("same channel")
	}
	switch (*int)(nil) {
	case nil:
		fmt.Println("nil")
	}
}
