package main

import (
	"fmt"
	"slices"
)

func sum() (total int) {
	for _, n := range slices.All([]int{1, 2, 3}) {
		defer func() { total += n }()
	}
	return 100
}

func rescued() (text string) {
	for n := range slices.Values([]int{0}) {
		defer func() { text = fmt.Sprint(recover()) }()
		fmt.Println(1 / n)
	}
	return "unreached"
}

func main() { fmt.Println(sum(), rescued()) }
