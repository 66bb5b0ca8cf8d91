// Package fft computes discrete Fourier transforms on the CPU.
//
// Arrays are row-major. A call transforms the trailing axes, whose lengths are dims, and treats
// what comes before them as a batch. The forward transform has the factor exp(-2πijk/n) and the
// inverse its conjugate. Neither is normalised, so one after the other multiplies by the product
// of dims. Source and destination must not overlap, and lengths that do not fit dims panic.
// Every length takes O(n log n) time. All functions are safe for concurrent use.
//
// # How it works
//
// Each axis is one sweep over the array. A sweep copies a few lines at a time into a tile,
// transforms them side by side and copies them out, so scratch is two tiles a core. Cores share
// the tiles, or the passes over a tile when there are too few. Lengths with small factors use
// Stockham's algorithm and the rest Bluestein's. The plans of the last few lengths are cached.
// A pass has assembly that works across the lines, and gives the same bits as plain Go.
// A very long line has its plan and scratch outside Go's heap, and only during the sweep.
//
// # Why not gonum
//
// Its dsp/fourier has only double precision, transforms one contiguous line at a time, and takes
// O(n²) time on primes. On its own ground it is many times slower than this package:
// see BenchmarkAgainstGonum.
//
// A transform whose context ends returns early, and leaves its result half written.
package fft
