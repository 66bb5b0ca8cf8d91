package fft

import (
	"fmt"
	"sync"
	"syscall"
	"unsafe"
)

// An arena supplies the tables and scratch for one sweep over an axis.
type arena struct {
	// offHeap maps memory from the system. What a long line needs is as large as the line,
	// and on Go's heap it would linger until the next collection and put off the one after.
	offHeap  bool
	mapped   [][]byte
	borrowed []*[]byte
}

var scratchPool = sync.Pool{New: func() any { return new([]byte) }}

// table returns n zeros. They outlive the arena unless it is off the heap.
func table[F float](a *arena, n int) []cx[F] {
	if !a.offHeap {
		return make([]cx[F], n)
	}
	size := n * int(unsafe.Sizeof(cx[F]{}))
	b, err := syscall.Mmap(-1, 0, size, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_PRIVATE|syscall.MAP_ANON)
	if err != nil {
		panic(fmt.Errorf("fft: no room for a work area of %d bytes: %w", size, err))
	}
	a.mapped = append(a.mapped, b)
	return view[cx[F]](b)
}

// scratch returns n arbitrary elements, which last until the arena is released.
func scratch[F float](a *arena, n int) []cx[F] {
	if a.offHeap {
		return table[F](a, n)
	}
	b := scratchPool.Get().(*[]byte)
	if len(*b) < n*int(unsafe.Sizeof(cx[F]{})) {
		*b = view[byte](make([]cx[float64], n)) // aligned for either precision
	}
	a.borrowed = append(a.borrowed, b)
	return view[cx[F]](*b)[:n]
}

func (a *arena) release() {
	for _, b := range a.borrowed {
		scratchPool.Put(b)
	}
	for _, b := range a.mapped {
		_ = syscall.Munmap(b) // fails only for memory that Mmap did not return
	}
}
