package main

import "fmt"

var kept []int

func keep(numbers ...int) { kept = numbers }

func main() {
	var varargs [2]int
	varargs[0], varargs[1] = 1, 2
	keep(varargs[:]...)
	varargs[0] = 7
	fmt.Println(kept, varargs)
	parts := [2]any{1, "a"}
	{
		var varargs [2]any
		varargs[0], varargs[1] = parts[0], parts[1]
		fmt.Println(varargs[:]...)
		fmt.Println(varargs)
	}
}
