package cpu

import "gokernel/internal/device/vector"

// termsPerLane is how many terms are added in turn, before the lanes are added to each other.
const termsPerLane = 256

// timesVector sets y to a·x, and reads a once, in the order in which it lies. Either order gives the
// same bits: term i of a sum goes to lane i%lanes, and the lanes are folded by halves.
//
// A complex matrix is multiplied by the real and the imaginary parts of x apart.
func (p multiplier[E, F]) timesVector(y []E, a matrix[E], x []E) {
	clear(y)
	for inner := range (span{0, len(x)}).parts(termsPerLane * vector.Lanes[E]()) {
		if p.ctx.Err() != nil {
			return
		}
		if a, x := a.from(0, inner.start), view[F](x[inner.start:inner.end()]); a.transposed {
			p.addColumns(view[F](y), a, x)
		} else {
			p.addDots(view[F](y), a, x)
		}
	}
}

func (p multiplier[E, F]) addDots(y []F, a matrix[E], x []F) {
	parts, lanes := p.parts(), vector.Lanes[F]()
	factors := [2][]F{x}
	if parts == 2 { // each part of x stands beside both parts of an element
		factors = [2][]F{view[F](p.panels[:])[:len(x)], view[F](p.strip[:])[:len(x)]}
		for i := range x {
			factors[0][i], factors[1][i] = x[i&^1], x[i|1]
		}
	}
	elements, sums := view[F](a.data), view[F](p.tile[:])
	for rows := range (span{0, len(y) / parts}).parts(vector.Group) {
		for part, x := range factors[:parts] {
			vector.Dots(&sums[0], &elements[rows.start*a.stride*parts], a.stride*parts, rows.length, x)
			for i := range rows.length {
				addLanes(y[(rows.start+i)*parts:][:parts], sums[i*lanes:][:lanes], parts, part == 1)
			}
		}
	}
}

func (p multiplier[E, F]) addColumns(y []F, a matrix[E], x []F) {
	parts, lanes, room := p.parts(), vector.Lanes[E](), roundUp(len(y), vector.Lanes[F]())
	elements, terms := view[F](a.data), len(x)/parts
	sums := view[F](p.panels[:])[:parts*lanes*room]
	clear(sums)
	for lane := range lanes {
		for first := lane; first < terms; first += vector.Group * lanes {
			count := min(vector.Group, divideUp(terms-first, lanes))
			for part := range parts {
				var factors [vector.Group]F
				for i := range count {
					factors[i] = x[(first+i*lanes)*parts+part]
				}
				vector.AddScaled(sums[(part*lanes+lane)*room:][:len(y)], &elements[first*a.stride*parts], lanes*a.stride*parts, count, &factors)
			}
		}
	}
	for part := range parts {
		addLanes(y, sums[part*lanes*room:][:lanes*room], room, part == 1)
	}
}

// addLanes folds sums by halves down to a width, and adds that to y, or i times that.
func addLanes[F vector.Float](y, sums []F, width int, imaginary bool) {
	for half := len(sums) / 2; half >= width; half /= 2 {
		for i, x := range sums[half : 2*half] {
			sums[i] += x
		}
	}
	for i, x := range sums[:len(y)] {
		switch {
		case !imaginary:
			y[i] += x
		case i%2 == 0:
			y[i+1] += x
		default:
			y[i-1] -= x
		}
	}
}
