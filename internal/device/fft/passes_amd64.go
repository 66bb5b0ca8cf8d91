package fft

import "unsafe"

func init() {
	singles = kernels{
		twiddled: [9]passKernel{3: radix3Singles, 4: radix4Singles, 5: radix5Singles},
		last:     [9]passKernel{2: lastRadix2Singles, 3: radix3Singles, 4: lastRadix4Singles, 5: radix5Singles, 8: lastRadix8Singles},
		odd:      oddRadixSingles, multiply: multiplySingles, untangle: untangleSingles,
	}
	doubles = kernels{
		twiddled: [9]passKernel{3: radix3Doubles, 4: radix4Doubles, 5: radix5Doubles},
		last:     [9]passKernel{2: lastRadix2Doubles, 3: radix3Doubles, 4: lastRadix4Doubles, 5: radix5Doubles, 8: lastRadix8Doubles},
		odd:      oddRadixDoubles, multiply: multiplyDoubles, untangle: untangleDoubles,
	}
}

func lastRadix2Singles(dst, src, roots unsafe.Pointer, apart, run, width, step, first, end int, units unsafe.Pointer, radix int)
func radix3Singles(dst, src, roots unsafe.Pointer, apart, run, width, step, first, end int, units unsafe.Pointer, radix int)
func radix4Singles(dst, src, roots unsafe.Pointer, apart, run, width, step, first, end int, units unsafe.Pointer, radix int)
func lastRadix4Singles(dst, src, roots unsafe.Pointer, apart, run, width, step, first, end int, units unsafe.Pointer, radix int)
func radix5Singles(dst, src, roots unsafe.Pointer, apart, run, width, step, first, end int, units unsafe.Pointer, radix int)
func lastRadix8Singles(dst, src, roots unsafe.Pointer, apart, run, width, step, first, end int, units unsafe.Pointer, radix int)
func oddRadixSingles(dst, src, roots unsafe.Pointer, apart, run, width, step, first, end int, units unsafe.Pointer, radix int)
func multiplySingles(data, factors unsafe.Pointer, rows, run, width, before, after int)
func untangleSingles(low, high, a, b, w, scale unsafe.Pointer, width int)
func lastRadix2Doubles(dst, src, roots unsafe.Pointer, apart, run, width, step, first, end int, units unsafe.Pointer, radix int)
func radix3Doubles(dst, src, roots unsafe.Pointer, apart, run, width, step, first, end int, units unsafe.Pointer, radix int)
func radix4Doubles(dst, src, roots unsafe.Pointer, apart, run, width, step, first, end int, units unsafe.Pointer, radix int)
func lastRadix4Doubles(dst, src, roots unsafe.Pointer, apart, run, width, step, first, end int, units unsafe.Pointer, radix int)
func radix5Doubles(dst, src, roots unsafe.Pointer, apart, run, width, step, first, end int, units unsafe.Pointer, radix int)
func lastRadix8Doubles(dst, src, roots unsafe.Pointer, apart, run, width, step, first, end int, units unsafe.Pointer, radix int)
func oddRadixDoubles(dst, src, roots unsafe.Pointer, apart, run, width, step, first, end int, units unsafe.Pointer, radix int)
func multiplyDoubles(data, factors unsafe.Pointer, rows, run, width, before, after int)
func untangleDoubles(low, high, a, b, w, scale unsafe.Pointer, width int)
