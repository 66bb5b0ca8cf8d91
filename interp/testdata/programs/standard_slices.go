package main

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
)

type row []int

func try(f func()) {
	defer func() { fmt.Println(recover()) }()
	f()
}

func show(s, original row) { fmt.Println(s, cap(s), s == nil, original) }

func main() {
	for _, edit := range []func(row) row{
		func(s row) row { return slices.Insert(s, 1, 7) },
		func(s row) row { return slices.Insert(s, 1, s[2:4]...) },
		func(s row) row { return slices.Insert(s, 5, 7, 8, 9, 10) },
		func(s row) row { return slices.Delete(s, 1, 3) },
		func(s row) row { return slices.DeleteFunc(s, func(n int) bool { return n%2 == 0 }) },
		func(s row) row { return slices.Replace(s, 0, 3, 9) },
		func(s row) row { return slices.Replace(s, 1, 2, s[:3]...) },
		func(s row) row { return slices.Replace(s, 1, 2, 6, 6, 6, 6, 6) },
		func(s row) row { return slices.CompactFunc(s, func(a, b int) bool { return a == b+1 }) },
		func(s row) row { return slices.Concat(s, nil, s) },
		func(s row) row { return slices.Concat(s[:0]) },
		func(s row) row { return slices.Repeat(s[:2], 3) },
		func(s row) row { return slices.Grow(s, 9) },
		func(s row) row { return slices.AppendSeq(s, slices.Values(s[:1])) },
		func(s row) row { slices.Reverse(s); return s },
		func(row) row { return slices.Clone[row](nil) },
		slices.Compact[row], slices.Clip[row], slices.Clone[row],
	} {
		s := append(make(row, 0, 7), 1, 2, 2, 3, 4)
		show(edit(s), s[:7])
	}

	s, nan := []int{1, 3, 3, 8}, math.NaN()
	fmt.Println(slices.BinarySearch(s, 3))
	fmt.Println(slices.BinarySearchFunc(s, "abcd", func(n int, text string) int { return n - len(text) }))
	fmt.Println(slices.Index(s, 3), slices.Contains(s, 2), slices.ContainsFunc(s, func(n int) bool { return n > 7 }), slices.IsSorted(s))
	fmt.Println(slices.Compare(s, s[:2]), slices.Equal(s, s[1:]), slices.Min(s), slices.Max([]float64{1, nan, 2}))
	fmt.Println(slices.Collect(slices.Chunk(s, 3)), slices.Sorted(slices.Values([]float32{2, float32(nan), -1})))
	fmt.Println(cmp.Compare(nan, 1), cmp.Compare(nan, nan), cmp.Compare(1, nan), cmp.Less(nan, 0), cmp.Or("", "b", "c"))
	for i, n := range slices.Backward(s) {
		fmt.Print(i, ":", n, " ")
	}

	byTens := func(a, b int) int { return a/10 - b/10 }
	shuffled := rand.New(rand.NewPCG(1, 2)).Perm(60)
	fmt.Println(slices.SortedFunc(slices.Values(shuffled), byTens))
	fmt.Println(slices.SortedStableFunc(slices.Values(shuffled), byTens))
	fmt.Println(slices.MinFunc(shuffled, byTens), slices.MaxFunc(shuffled, byTens), slices.IsSortedFunc(shuffled, byTens))
	fmt.Println(slices.Sorted(strings.SplitSeq("b,c,a", ",")))

	try(func() { slices.Delete(s, 3, 5) })
	try(func() { _ = slices.Insert(s, 5, 0) })
	try(func() { _ = slices.Replace(s, 2, 1) })
	try(func() { slices.MinFunc(s[:0], byTens) })
	try(func() { slices.Chunk(s, 0) })
	try(func() { _ = slices.Repeat(s, math.MaxInt) })
	try(func() { rand.N(0) })
}
