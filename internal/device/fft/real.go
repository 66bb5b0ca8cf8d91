package fft

import (
	"context"
	"unsafe"
)

// A real row of even length 2h is transformed as h complex numbers, whose real and imaginary parts
// are its even and odd samples. Packing two rows into one would serve odd lengths too, but lets
// one row's NaN or rounding error into another's result.

// forwardRealRows transforms each run of n reals to n/2+1 complex numbers.
func forwardRealRows[F float](ctx context.Context, dst []cx[F], src []F, n int) {
	if n%2 == 1 {
		forwardOddRows(ctx, dst, src, n)
		return
	}
	h, pairs := n/2, view[cx[F]](src)
	eachTile(ctx, h, 1, len(src)/n, func(t *tile[F], _, first int) {
		t.loadRows(pairs[first*h:], h)
		t.transform()
		last := t.row(h)
		for lane, z := range t.row(0) {
			t.data[lane], last[lane] = cx[F]{re: z.re + z.im}, cx[F]{re: z.re - z.im}
		}
		t.untangle(false)
		t.storeRows(dst[first*(h+1):], h+1)
	})
}

// inverseRealRows transforms each run of n/2+1 complex numbers back to n reals.
func inverseRealRows[F float](ctx context.Context, dst []F, src []cx[F], n int) {
	if n%2 == 1 {
		inverseOddRows(ctx, dst, src, n)
		return
	}
	h, pairs := n/2, view[cx[F]](dst)
	eachTile(ctx, h, 1, len(dst)/n, func(t *tile[F], _, first int) {
		t.loadRows(src[first*(h+1):], h+1)
		for lane, last := range t.row(h) {
			t.data[lane] = cx[F]{t.data[lane].re + last.re, t.data[lane].re - last.re}
		}
		t.untangle(true)
		t.transform()
		t.storeRows(pairs[first*h:], h)
	})
}

// untangle turns the transform of a row's pairs into the row's spectrum, but for its ends. In reverse, it
// leaves that transform backwards, ready for a forward one to invert it.
func (t *tile[F]) untangle(reverse bool) {
	kernel, whole := kernelsFor[F]().untangle, inRegisters[F](t.lanes)
	t.scale = 0.5
	if reverse {
		t.scale = 1
	}
	for k := 1; k < len(t.plan.halfSteps); k++ {
		low, high, w := t.row(k), t.row(t.plan.n-k), &t.plan.halfSteps[k]
		a, b := low, high
		if reverse {
			a, b = b, a
		}
		if whole > 0 {
			kernel(start(low), start(high), start(a), start(b), unsafe.Pointer(w), unsafe.Pointer(&t.scale), bytes[F](whole))
		}
		for i := whole; i < len(low); i++ {
			x, y := a[i].scale(t.scale), b[i].scale(t.scale).conj()
			even, odd := x.add(y), x.sub(y).mul(*w)
			low[i], high[i] = even.subI(odd), even.addI(odd).conj()
		}
	}
}

func forwardOddRows[F float](ctx context.Context, dst []cx[F], src []F, n int) {
	bins := n/2 + 1
	eachTile(ctx, n, 1, len(src)/n, func(t *tile[F], _, first int) {
		for lane := range t.lanes {
			for i, x := range src[(first+lane)*n:][:n] {
				t.data[i*t.lanes+lane] = cx[F]{re: x}
			}
		}
		t.transform()
		for lane := range t.lanes {
			spectrum := dst[(first+lane)*bins:][:bins]
			for k := range spectrum {
				spectrum[k] = t.data[k*t.lanes+lane]
			}
			spectrum[0].im = 0
		}
	})
}

func inverseOddRows[F float](ctx context.Context, dst []F, src []cx[F], n int) {
	bins := n/2 + 1
	eachTile(ctx, n, 1, len(dst)/n, func(t *tile[F], _, first int) {
		for lane := range t.lanes {
			spectrum := src[(first+lane)*bins:][:bins]
			t.data[lane] = cx[F]{re: spectrum[0].re}
			for k := 1; k < bins; k++ {
				t.data[k*t.lanes+lane], t.data[(n-k)*t.lanes+lane] = spectrum[k].conj(), spectrum[k]
			}
		}
		t.transform()
		for lane := range t.lanes {
			row := dst[(first+lane)*n:][:n]
			for i := range row {
				row[i] = t.data[i*t.lanes+lane].re
			}
		}
	})
}
