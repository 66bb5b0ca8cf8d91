package fft

import "context"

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
		t.loadRows(pairs[first*h:], 1)
		t.transform()
		for lane := range t.lanes {
			untangle(dst[(first+lane)*(h+1):][:h+1], t.data[lane:], t.lanes, t.plan.halfSteps)
		}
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
		for lane := range t.lanes {
			tangle(t.data[lane:], t.lanes, src[(first+lane)*(h+1):][:h+1], t.plan.halfSteps)
		}
		t.transform()
		t.storeRows(pairs[first*h:], -1)
	})
}

// untangle turns z, the transform of a row's pairs, into the row's spectrum.
func untangle[F float](spectrum, z []cx[F], stride int, halfSteps []cx[F]) {
	h := len(spectrum) - 1
	spectrum[0], spectrum[h] = cx[F]{re: z[0].re + z[0].im}, cx[F]{re: z[0].re - z[0].im}
	for k := 1; k < len(halfSteps); k++ {
		a, b := z[k*stride].scale(0.5), z[(h-k)*stride].scale(0.5).conj()
		even, odd := a.add(b), a.sub(b).mul(halfSteps[k])
		spectrum[k], spectrum[h-k] = even.subI(odd), even.addI(odd).conj()
	}
}

// tangle undoes untangle. It leaves z conjugated, ready for a forward transform to invert it.
func tangle[F float](z []cx[F], stride int, spectrum, halfSteps []cx[F]) {
	h := len(spectrum) - 1
	z[0] = cx[F]{spectrum[0].re + spectrum[h].re, spectrum[h].re - spectrum[0].re}
	for k := 1; k < len(halfSteps); k++ {
		a, b := spectrum[k].conj(), spectrum[h-k]
		even, odd := a.add(b), a.sub(b).mul(halfSteps[k])
		z[k*stride], z[(h-k)*stride] = even.subI(odd), even.addI(odd).conj()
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
