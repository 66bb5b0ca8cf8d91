package main

import (
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"maps"
	"os"
	"slices"
	"sync"
	"sync/atomic"
)

type diverged struct{ step int }

func (d *diverged) Error() string { return fmt.Sprint("diverged at ", d.step) }
func (d *diverged) Step() int     { return d.step }

type stepper interface {
	error
	Step() int
}

type config struct{ atomic.Pointer[string] }

func naturals(yield func(int) bool) {
	defer fmt.Println("cleaned up")
	for n := 0; yield(n); n++ {
	}
}

func main() {
	m := maps.Collect(slices.All([]string{"a", "b", "c"}))
	other := maps.Clone(m)
	maps.DeleteFunc(other, func(k int, _ string) bool { return k == 1 })
	fmt.Println(m, other, maps.Equal(m, other), slices.Sorted(maps.Values(other)), maps.Clone[map[int]int](nil) == nil)
	maps.Copy(other, m)
	fmt.Println(maps.Equal(m, other), slices.Sorted(maps.Keys(other)))

	next, stop := iter.Pull(naturals)
	fmt.Println(next())
	fmt.Println(next())
	stop()
	stop()
	fmt.Println(next())
	nextPair, stop := iter.Pull2(slices.All([]string{"only"}))
	defer stop()
	fmt.Println(nextPair())
	fmt.Println(nextPair())

	once := sync.OnceValue(func() int { fmt.Println("computed"); return 4 })
	fmt.Println(once(), once())
	fmt.Println(sync.OnceValues(func() (int, error) { return 1, nil })())

	var c config
	a, b := "a", "b"
	c.Store(&a)
	var loader interface{ Load() *string } = &c
	fmt.Println(c.CompareAndSwap(&b, &b), c.CompareAndSwap(&a, &b), *loader.Load(), *c.Swap(nil), c.Load())

	_, missing := os.Open("/no/such/file")
	err := errors.Join(missing, fmt.Errorf("solve: %w", &diverged{3}))
	fmt.Println(errors.AsType[*diverged](err))
	fmt.Println(errors.AsType[stepper](err))
	fmt.Println(errors.AsType[*fs.PathError](err))
	fmt.Println(errors.AsType[*diverged](missing))
}
