package fft

import "math/bits"

// bluestein transforms lines of any length. Since 2jk = j² + k² - (k-j)², a transform is
// a convolution between two multiplications by a chirp, and a convolution can be padded
// to a length with small factors.
type bluestein[F float] struct {
	padded *stockham[F]
	chirp  []cx[F] // exp(-πik²/n)
	filter []cx[F] // the transform of the conjugate chirp, divided by the padded length
}

func newBluestein[F float](n int, mem *arena) *bluestein[F] {
	m := fastLength(2*n - 1)
	radices, _ := factor(m)
	b := &bluestein[F]{padded: newStockham[F](radices, mem), chirp: table[F](mem, n)}

	t := &tile[F]{lanes: 1, data: table[F](mem, m), spare: table[F](mem, m), cores: coresFor(m)}
	split(t.cores, n, func(lo, hi int) {
		for k := lo; k < hi; k++ {
			high, low := bits.Mul64(uint64(k), uint64(k))
			w := root(int(bits.Rem64(high, low, uint64(2*n))), 2*n)
			b.chirp[k] = narrow[F](w)
			tap := narrow[F](w / complex(float64(m), 0)).conj()
			t.data[k], t.data[(m-k)%m] = tap, tap
		}
	})
	b.padded.transform(t)
	b.filter = t.data
	return b
}

// fastLength is the least length from n up that is a power of two times 1, 3, 5, 9 or 15.
func fastLength(n int) int {
	best := 2 * n
	for _, m := range []int{1, 3, 5, 9, 15} {
		for m < n {
			m *= 2
		}
		best = min(best, m)
	}
	return best
}

func (b *bluestein[F]) transform(t *tile[F]) {
	t.multiply(b.chirp, 1, 1)
	clear(t.data[len(b.chirp)*t.lanes : len(b.filter)*t.lanes])
	b.padded.transform(t)
	// Conjugating before and after makes the second transform an inverse.
	t.multiply(b.filter, 1, -1)
	b.padded.transform(t)
	t.multiply(b.chirp, -1, 1)
}

// multiply multiplies element i of every line by factors[i].
// The signs apply to the element's imaginary part, before and after.
func (t *tile[F]) multiply(factors []cx[F], signBefore, signAfter F) {
	split(t.cores, len(factors), func(lo, hi int) {
		whole := inRegisters[F](t.lanes)
		if whole > 0 && lo < hi {
			kernelsFor[F]().multiply(start(t.row(lo)), start(factors[lo:]), hi-lo, bytes[F](t.lanes), bytes[F](whole), min(int(signBefore), 0), min(int(signAfter), 0))
		}
		for i := lo; i < hi && whole < t.lanes; i++ {
			run, w := t.row(i)[whole:], factors[i]
			for lane, z := range run {
				z = cx[F]{z.re, z.im * signBefore}.mul(w)
				run[lane] = cx[F]{z.re, z.im * signAfter}
			}
		}
	})
}
