package gpu

import (
	"fmt"
	"math"
	"strings"

	"gokernel/internal/dtype"
)

const (
	// sharedBytes is the shared memory that every card gives a block.
	sharedBytes = 48 << 10
	// A gap after every run of this many elements spreads a pass's strided writes over the banks.
	bankRun = 16
)

// A fourier writes a Stockham transform of lines that lie in a block's registers. The thread at `place` in a line has
// its elements place + lane × LineThreads, both before and after, so any arithmetic can come on either side.
//
// It writes no loops, because NVRTC takes twice as long when it has to unroll them itself.
type fourier struct {
	Length, Lines, LineThreads int
	SideBySide                 bool
	// Padded is a line's length in shared memory. Exchanged is Float32 where real and imaginary parts must take turns to fit there.
	Padded    int
	Exchanged dtype.DType
	Body      []string

	names map[string]string // by expression
}

// A number is a complex one, as two expressions.
type number struct{ re, im string }

func partsOf(z string) number { return number{z + ".re", z + ".im"} }

func newFourier(length int, g grid) *fourier {
	f := &fourier{
		Length: length, Lines: g.threads * g.lanes / length, LineThreads: length / g.lanes, SideBySide: g.interleaved,
		Padded: length + length/bankRun + 1, Exchanged: dtype.Complex64, names: map[string]string{},
	}
	if f.Lines*f.Padded*f.Exchanged.Size() > sharedBytes {
		f.Exchanged = dtype.Float32
	}
	lanes := make([]number, g.lanes)
	for lane := range lanes {
		lanes[lane] = partsOf(f.name("Complex64", "oriented<INVERSE>(z[%d])", lane))
	}
	done := 1 // the length of the transforms that the earlier passes have made
	for _, radix := range g.radices {
		f.pass(lanes, done, radix)
		if done*radix < length {
			f.exchange(lanes, done, radix)
		}
		done *= radix
	}
	for lane, z := range lanes {
		f.line("z[%d] = oriented<INVERSE>({%s, %s});", lane, z.re, z.im)
	}
	return f
}

func (f *fourier) line(format string, args ...any) {
	f.Body = append(f.Body, fmt.Sprintf(format, args...))
}

// name gives a constant with an expression's value, which is computed only once.
func (f *fourier) name(kind, format string, args ...any) string {
	expression := fmt.Sprintf(format, args...)
	if f.names[expression] == "" {
		f.names[expression] = fmt.Sprint("t", len(f.names))
		f.line("const %s %s = %s;", kind, f.names[expression], expression)
	}
	return f.names[expression]
}

func (f *fourier) pass(lanes []number, done, radix int) {
	butterflies := len(lanes) / radix
	for b := range butterflies {
		x := every(lanes, b, butterflies)
		if done > 1 {
			f.twiddle(x, fmt.Sprintf("(place + %d) %% %d", b*f.LineThreads%done, done), done*radix)
		}
		for k, z := range f.butterfly(x) {
			lanes[b+k*butterflies] = z
		}
	}
}

// exchange gives each thread the elements of its next pass, through shared memory.
func (f *fourier) exchange(lanes []number, done, radix int) {
	butterflies := len(lanes) / radix
	move := func(written func(number) string, read func(z *number, name string)) {
		f.line("__syncthreads();")
		for lane, z := range lanes {
			ahead := lane % butterflies * f.LineThreads
			first := fmt.Sprintf("(place + %d) / %d * %d + (place + %[1]d) %% %[2]d", ahead%done, done, done*radix)
			f.line("%s = %s;", f.shared(first, (ahead/done*radix+lane/butterflies)*done), written(z))
		}
		f.line("__syncthreads();")
		for lane := range lanes {
			name := fmt.Sprint("s", len(f.Body)) // name would take this read for an earlier one
			f.line("const %v %s = %s;", f.Exchanged, name, f.shared("place", lane*f.LineThreads))
			read(&lanes[lane], name)
		}
	}
	if f.Exchanged == dtype.Complex64 {
		move(func(z number) string { return "{" + z.re + ", " + z.im + "}" }, func(z *number, name string) { *z = partsOf(name) })
		return
	}
	move(func(z number) string { return z.re }, func(z *number, name string) { z.re = name })
	move(func(z number) string { return z.im }, func(z *number, name string) { z.im = name })
}

// shared is where the line's element first + ahead lies. Whole runs of ahead are a fixed distance, which costs no arithmetic.
func (f *fourier) shared(first string, ahead int) string {
	start, stride := fmt.Sprint("line * ", f.Padded), 1
	if f.SideBySide {
		start, stride = "line", f.Lines
	}
	i := f.name("unsigned", "%s + %d", first, ahead%bankRun)
	address := f.name("auto", "shared + (%s + (%s + %[2]s / %d) * %d)", start, i, bankRun, stride)
	return fmt.Sprintf("%s[%d]", address, ahead/bankRun*(bankRun+1)*stride)
}

// twiddle multiplies x[k] by exp(-2πi jk/n). The fourth power has a root of its own, which keeps the rounding of the products small.
func (f *fourier) twiddle(x []number, j string, n int) {
	powers := make([]number, len(x))
	for k := 1; k < len(x); k++ {
		switch {
		case k == 1 || k == 4:
			powers[k] = partsOf(f.name("Complex64", "half_turns(%s * %s)", j, literal(-2*float64(k)/float64(n))))
		case k < 4:
			powers[k] = f.times(powers[k-1], powers[1])
		default:
			part := (k-1)%4 + 1
			powers[k] = f.times(powers[k-part], powers[part])
		}
		x[k] = f.times(x[k], powers[k])
	}
}

// butterfly is the transform of a few registers.
func (f *fourier) butterfly(x []number) []number {
	n := len(x)
	height := firstFactor(n)
	width := n / height
	switch {
	case n == 2:
		return []number{f.plus(x[0], x[1]), f.minus(x[0], x[1])}
	case width == 1:
		return f.oddButterfly(x)
	}
	columns, result := make([][]number, width), make([]number, n)
	for b := range columns {
		columns[b] = f.butterfly(every(x, b, width))
	}
	for a := range height {
		row := make([]number, width)
		for b := range row {
			row[b] = f.rotated(columns[b][a], a*b, n)
		}
		for b, z := range f.butterfly(row) {
			result[a+b*height] = z
		}
	}
	return result
}

// oddButterfly is for a prime length n, whose terms k and n-k have conjugate roots.
func (f *fourier) oddButterfly(x []number) []number {
	n := len(x)
	result := make([]number, n)
	result[0] = x[0]
	for j := 1; j <= n/2; j++ {
		result[0] = f.plus(result[0], f.plus(x[j], x[n-j]))
		even, odd := x[0], number{}
		for k := 1; k <= n/2; k++ {
			w, sum, difference := root(j*k, n), f.plus(x[k], x[n-k]), f.minus(x[k], x[n-k])
			even = number{even.re + " + " + sum.re + " * " + w.re, even.im + " + " + sum.im + " * " + w.re}
			odd = number{odd.re + " - " + difference.im + " * " + w.im, odd.im + " + " + difference.re + " * " + w.im}
		}
		even, odd = f.computed(even), f.computed(odd)
		result[j], result[n-j] = f.plus(even, odd), f.minus(even, odd)
	}
	return result
}

// rotated is z × exp(-2πi k/n).
func (f *fourier) rotated(z number, k, n int) number {
	if 4*k%n != 0 {
		return f.times(z, root(k, n))
	}
	for range 4 * k / n {
		z = number{z.im, "(-" + z.re + ")"}
	}
	return z
}

func (f *fourier) plus(a, b number) number {
	return f.computed(number{a.re + " + " + b.re, a.im + " + " + b.im})
}

func (f *fourier) minus(a, b number) number {
	return f.computed(number{a.re + " - " + b.re, a.im + " - " + b.im})
}

func (f *fourier) times(a, b number) number {
	return f.computed(number{a.re + " * " + b.re + " - " + a.im + " * " + b.im, a.re + " * " + b.im + " + " + a.im + " * " + b.re})
}

func (f *fourier) computed(z number) number {
	return number{f.name("Float32", "%s", strings.TrimSpace(z.re)), f.name("Float32", "%s", strings.TrimSpace(z.im))}
}

// root is exp(-2πi k/n).
func root(k, n int) number {
	sine, cosine := math.Sincos(-2 * math.Pi * float64(k) / float64(n))
	return number{literal(cosine), literal(sine)}
}

func literal(x float64) string { return fmt.Sprintf("%.8ef", float32(x)) }

func firstFactor(n int) int {
	if n > 4 && n%4 == 0 {
		return 4
	}
	factor := 2
	for n%factor != 0 {
		factor++
	}
	return factor
}

// every picks x[first], x[first+step] and so on.
func every(x []number, first, step int) (picked []number) {
	for i := first; i < len(x); i += step {
		picked = append(picked, x[i])
	}
	return picked
}
