package fft

// maxRadix is the largest prime that is transformed directly. A pass costs time in proportion
// to its radix, and near here Bluestein's algorithm becomes cheaper.
const maxRadix = 61

// stockham transforms lines whose length has only small factors, in one pass a factor.
// Each pass writes to the other buffer in an order that leaves the result sorted.
type stockham[F float] struct {
	radices []int
	roots   []cx[F]   // all the roots of unity of the line's length
	units   [][]cx[F] // and those of each radix
}

func newStockham[F float](radices []int, mem *arena) *stockham[F] {
	n := product(radices)
	s := &stockham[F]{radices: radices, roots: rootsOfUnity[F](n, n, mem)}
	for _, r := range radices {
		s.units = append(s.units, rootsOfUnity[F](r, r, &arena{}))
	}
	return s
}

// factor returns the radices of the passes for length n, or false if one would exceed maxRadix.
// A radix of 2 or 8 comes only last.
func factor(n int) (radices []int, ok bool) {
	for r := 3; r <= maxRadix; r += 2 {
		for ; n%r == 0; n /= r {
			radices = append(radices, r)
		}
	}
	for ; n%4 == 0 && n != 8; n /= 4 {
		radices = append(radices, 4)
	}
	if n == 2 || n == 8 {
		return append(radices, n), true
	}
	return radices, n == 1
}

func (s *stockham[F]) transform(t *tile[F]) {
	groups, step := len(s.roots), 1
	for i, radix := range s.radices {
		groups /= radix
		whole := pass[F]{
			dst: t.spare, src: t.data, roots: s.roots, units: s.units[i],
			radix: radix, groups: groups, step: step, run: step * t.lanes,
			endGroup: groups, width: step * t.lanes,
		}
		if t.cores == 1 {
			whole.apply()
		} else {
			whole.applyOn(t.cores)
		}
		t.data, t.spare = t.spare, t.data
		step *= radix
	}
}

// A pass turns each of the transforms that remain into radix shorter ones.
//
// The buffers are made of runs, which hold one element of every remaining transform of every line.
// Group g takes the runs g, g+groups, g+2*groups... of src, transforms across them,
// multiplies output k by its twiddle factor, and writes it to run g*radix+k of dst.
type pass[F float] struct {
	dst, src, roots, units []cx[F]

	radix  int
	groups int
	step   int // the product of the earlier radices
	run    int // the length of a run

	// The part to do: these groups, and the first width elements of their runs.
	firstGroup, endGroup, width int
}

func (p *pass[F]) in(g, j int) []cx[F]    { return p.src[(g+j*p.groups)*p.run:] }
func (p *pass[F]) out(g, k int) []cx[F]   { return p.dst[(g*p.radix+k)*p.run:] }
func (p *pass[F]) twiddle(g, k int) cx[F] { return p.roots[g*k*p.step] }

func (p *pass[F]) apply() {
	p.applyKernel()
	switch {
	case p.width == 0:
	case p.radix == 2:
		p.lastRadix2()
	case p.radix == 3:
		p.radix3()
	case p.radix == 4 && p.groups == 1:
		p.lastRadix4()
	case p.radix == 4:
		p.radix4()
	case p.radix == 5:
		p.radix5()
	case p.radix == 8:
		p.lastRadix8()
	default:
		p.oddRadix()
	}
}

// applyOn divides an early pass among cores by its many groups, and a late one by its long runs.
func (p pass[F]) applyOn(cores int) {
	split(cores, max(p.groups, p.run), func(lo, hi int) {
		part := p
		if p.groups > p.run {
			part.firstGroup, part.endGroup = lo, hi
		} else {
			part.dst, part.src, part.width = p.dst[lo:], p.src[lo:], hi-lo
		}
		part.apply()
	})
}
