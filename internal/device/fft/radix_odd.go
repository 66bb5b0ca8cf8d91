package fft

// With an odd radix r, inputs j and r-j meet conjugate roots. Their sum needs only the cosines and
// their difference only the sines, and outputs k and r-k share both results.

func (p *pass[F]) radix3() {
	n, u := p.width, p.units[1]
	for g := p.firstGroup; g < p.endGroup; g++ {
		x0, x1, x2 := p.in(g, 0)[:n], p.in(g, 1)[:n], p.in(g, 2)[:n]
		y0, y1, y2 := p.out(g, 0)[:n], p.out(g, 1)[:n], p.out(g, 2)[:n]
		w1, w2 := p.twiddle(g, 1), p.twiddle(g, 2)
		for i := range n {
			a, sum, diff := x0[i], x1[i].add(x2[i]), x1[i].sub(x2[i])
			cos, sin := a.add(sum.scale(u.re)), diff.scale(u.im)
			y0[i] = a.add(sum)
			y1[i] = cos.addI(sin).mul(w1)
			y2[i] = cos.subI(sin).mul(w2)
		}
	}
}

func (p *pass[F]) radix5() {
	n, u, v := p.width, p.units[1], p.units[2]
	for g := p.firstGroup; g < p.endGroup; g++ {
		x0, x1, x2, x3, x4 := p.in(g, 0)[:n], p.in(g, 1)[:n], p.in(g, 2)[:n], p.in(g, 3)[:n], p.in(g, 4)[:n]
		y0, y1, y2, y3, y4 := p.out(g, 0)[:n], p.out(g, 1)[:n], p.out(g, 2)[:n], p.out(g, 3)[:n], p.out(g, 4)[:n]
		w1, w2, w3, w4 := p.twiddle(g, 1), p.twiddle(g, 2), p.twiddle(g, 3), p.twiddle(g, 4)
		for i := range n {
			a := x0[i]
			sum14, diff14 := x1[i].add(x4[i]), x1[i].sub(x4[i])
			sum23, diff23 := x2[i].add(x3[i]), x2[i].sub(x3[i])
			y0[i] = a.add(sum14).add(sum23)
			cos, sin := a.add(sum14.scale(u.re)).add(sum23.scale(v.re)), diff14.scale(u.im).add(diff23.scale(v.im))
			y1[i], y4[i] = cos.addI(sin).mul(w1), cos.subI(sin).mul(w4)
			cos, sin = a.add(sum14.scale(v.re)).add(sum23.scale(u.re)), diff14.scale(v.im).sub(diff23.scale(u.im))
			y2[i], y3[i] = cos.addI(sin).mul(w2), cos.subI(sin).mul(w3)
		}
	}
}

func (p *pass[F]) oddRadix() {
	r, unit := p.radix, p.units
	var sums, diffs [maxRadix/2 + 1]cx[F]
	for g := p.firstGroup; g < p.endGroup; g++ {
		x, y, apart := p.in(g, 0), p.out(g, 0), p.groups*p.run
		for i := range p.width {
			total := x[i]
			for j := 1; j <= r/2; j++ {
				a, b := x[i+j*apart], x[i+(r-j)*apart]
				sums[j], diffs[j] = a.add(b), a.sub(b)
				total = total.add(sums[j])
			}
			y[i] = total
			for k := 1; k <= r/2; k++ {
				cos, sin := x[i], cx[F]{}
				for j, jk := 1, k; j <= r/2; j, jk = j+1, jk+k {
					if jk >= r {
						jk -= r
					}
					cos, sin = cos.add(sums[j].scale(unit[jk].re)), sin.add(diffs[j].scale(unit[jk].im))
				}
				y[i+k*p.run] = cos.addI(sin).mul(p.twiddle(g, k))
				y[i+(r-k)*p.run] = cos.subI(sin).mul(p.twiddle(g, r-k))
			}
		}
	}
}
