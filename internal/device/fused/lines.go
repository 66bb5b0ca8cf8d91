package fused

import "cmp"

// Lines are runs of Length positions that are Stride apart, as along one axis of an array.
type Lines struct{ Length, Stride int }

// The limits of a Transform. A line lies in the registers of one block of threads, and each pass moves it through shared memory.
const (
	shortestLine, longestLine  = 16, 4096
	mostThreads, fewestThreads = 512, 4
	mostPasses                 = 5
)

// shares are how many of a line's elements a thread may take, the best first.
var (
	shares      = []int{16, 8, 20, 12, 24, 10, 14, 18, 15, 28, 30, 4}
	smallShares = []int{8}
)

// Transformable reports whether a length has Radices. Every transform that is recorded asks, so it allocates nothing.
func Transformable(length int) bool { return shareOf(length, shares) > 0 }

// shareOf gives the share that needs the fewest passes, or 0 if none will do.
func shareOf(length int, shares []int) (best int) {
	if length < shortestLine || length > longestLine {
		return 0
	}
	fewest := mostPasses + 1
	for _, share := range shares {
		if threads := length / share; length%share != 0 || threads < fewestThreads || threads > mostThreads {
			continue
		}
		passes, left := 0, length
		for radix := share; radix > 1; radix = gcd(left, share) {
			passes, left = passes+1, left/radix
		}
		if left == 1 && passes < fewest {
			best, fewest = share, passes
		}
	}
	return best
}

// Radices splits the transform of a line into passes. The first radix is a thread's share of the line, and the others divide it.
// If there are too few lines to keep a device busy, a small share makes more threads, with less code to compile.
func (l Lines) Radices(tooFew bool) (radices []int) {
	share := shareOf(l.Length, shares)
	if tooFew {
		share = cmp.Or(shareOf(l.Length, smallShares), share)
	}
	for left, radix := l.Length, share; radix > 1; radix = gcd(left, share) {
		radices, left = append(radices, radix), left/radix
	}
	return radices
}

func gcd(a, b int) int {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}
