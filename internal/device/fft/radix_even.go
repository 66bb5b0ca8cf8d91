package fft

// Every run is cut to the same length n so that the inner loops have no bounds checks.
// The last pass has a single group, whose twiddle factors are all 1.

func (p *pass[F]) radix4() {
	n := p.width
	for g := p.firstGroup; g < p.endGroup; g++ {
		x0, x1, x2, x3 := p.in(g, 0)[:n], p.in(g, 1)[:n], p.in(g, 2)[:n], p.in(g, 3)[:n]
		y0, y1, y2, y3 := p.out(g, 0)[:n], p.out(g, 1)[:n], p.out(g, 2)[:n], p.out(g, 3)[:n]
		w1, w2, w3 := p.twiddle(g, 1), p.twiddle(g, 2), p.twiddle(g, 3)
		for i := range n {
			sum02, diff02 := x0[i].add(x2[i]), x0[i].sub(x2[i])
			sum13, diff13 := x1[i].add(x3[i]), x1[i].sub(x3[i])
			y0[i] = sum02.add(sum13)
			y2[i] = sum02.sub(sum13).mul(w2)
			y1[i] = diff02.subI(diff13).mul(w1)
			y3[i] = diff02.addI(diff13).mul(w3)
		}
	}
}

func (p *pass[F]) lastRadix2() {
	n := p.width
	x0, x1 := p.in(0, 0)[:n], p.in(0, 1)[:n]
	y0, y1 := p.out(0, 0)[:n], p.out(0, 1)[:n]
	for i := range n {
		y0[i], y1[i] = x0[i].add(x1[i]), x0[i].sub(x1[i])
	}
}

func (p *pass[F]) lastRadix4() {
	n := p.width
	x0, x1, x2, x3 := p.in(0, 0)[:n], p.in(0, 1)[:n], p.in(0, 2)[:n], p.in(0, 3)[:n]
	y0, y1, y2, y3 := p.out(0, 0)[:n], p.out(0, 1)[:n], p.out(0, 2)[:n], p.out(0, 3)[:n]
	for i := range n {
		sum02, diff02 := x0[i].add(x2[i]), x0[i].sub(x2[i])
		sum13, diff13 := x1[i].add(x3[i]), x1[i].sub(x3[i])
		y0[i], y2[i] = sum02.add(sum13), sum02.sub(sum13)
		y1[i], y3[i] = diff02.subI(diff13), diff02.addI(diff13)
	}
}

// lastRadix8 makes the even and the odd outputs in separate loops, each of which fits the registers.
func (p *pass[F]) lastRadix8() {
	n := p.width
	x0, x1, x2, x3 := p.in(0, 0)[:n], p.in(0, 1)[:n], p.in(0, 2)[:n], p.in(0, 3)[:n]
	x4, x5, x6, x7 := p.in(0, 4)[:n], p.in(0, 5)[:n], p.in(0, 6)[:n], p.in(0, 7)[:n]

	y0, y2, y4, y6 := p.out(0, 0)[:n], p.out(0, 2)[:n], p.out(0, 4)[:n], p.out(0, 6)[:n]
	for i := range n {
		a0, a1, a2, a3 := x0[i].add(x4[i]), x1[i].add(x5[i]), x2[i].add(x6[i]), x3[i].add(x7[i])
		sum02, diff02, sum13, diff13 := a0.add(a2), a0.sub(a2), a1.add(a3), a1.sub(a3)
		y0[i], y4[i] = sum02.add(sum13), sum02.sub(sum13)
		y2[i], y6[i] = diff02.subI(diff13), diff02.addI(diff13)
	}

	y1, y3, y5, y7 := p.out(0, 1)[:n], p.out(0, 3)[:n], p.out(0, 5)[:n], p.out(0, 7)[:n]
	for i := range n {
		a0, a1, a2, a3 := x0[i].sub(x4[i]), x1[i].sub(x5[i]), x2[i].sub(x6[i]), x3[i].sub(x7[i])
		sum02, diff02, sum13, diff13 := a0.subI(a2), a0.addI(a2), a1.subI(a3), a1.addI(a3)
		// Both are turned by an eighth: multiplied by (1-i)/√2.
		sum13, diff13 = sum13.subI(sum13).scale(p.units[1].re), diff13.subI(diff13).scale(p.units[1].re)
		y1[i], y5[i] = sum02.add(sum13), sum02.sub(sum13)
		y3[i], y7[i] = diff02.subI(diff13), diff02.addI(diff13)
	}
}
