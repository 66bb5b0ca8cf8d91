package slices

import (
	"cmp"
	"iter"
	"sort"
)

// Package sort has the same algorithms as the real package slices, so equal elements end in the same order.

// Sort runs only in an estimate or as a func value. The lowering makes any other call of it one of the real package.
func Sort[S ~[]E, E cmp.Ordered](x S) {
	switch x := any([]E(x)).(type) {
	case []int:
		sort.Ints(x)
		return
	case []float64:
		sort.Float64s(x)
		return
	case []string:
		sort.Strings(x)
		return
	}
	sort.Slice([]E(x), func(i, j int) bool { return x[i] < x[j] || x[i] != x[i] && x[j] == x[j] }) // NaN comes first
}

func SortFunc[S ~[]E, E any](x S, compare func(a, b E) int) {
	sort.Slice([]E(x), func(i, j int) bool { return compare(x[i], x[j]) < 0 })
}

func SortStableFunc[S ~[]E, E any](x S, compare func(a, b E) int) {
	sort.SliceStable([]E(x), func(i, j int) bool { return compare(x[i], x[j]) < 0 })
}

func IsSorted[S ~[]E, E cmp.Ordered](x S) bool { return IsSortedFunc(x, cmp.Compare[E]) }

func IsSortedFunc[S ~[]E, E any](x S, compare func(a, b E) int) bool {
	return sort.SliceIsSorted([]E(x), func(i, j int) bool { return compare(x[i], x[j]) < 0 })
}

func Sorted[E cmp.Ordered](seq iter.Seq[E]) []E {
	all := Collect(seq)
	Sort(all)
	return all
}

func SortedFunc[E any](seq iter.Seq[E], compare func(E, E) int) []E {
	all := Collect(seq)
	SortFunc(all, compare)
	return all
}

func SortedStableFunc[E any](seq iter.Seq[E], compare func(E, E) int) []E {
	all := Collect(seq)
	SortStableFunc(all, compare)
	return all
}
