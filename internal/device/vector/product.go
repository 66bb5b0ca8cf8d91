package vector

import "unsafe"

// The result that Tile keeps in registers has up to TileRows rows, each of TileBytes.
const (
	TileRows  = 6
	TileBytes = 2 * Bytes
)

// Tile sets c to the product of a, which has that many rows of depth elements, and the panel b,
// whose rows of TileBytes are adjacent. With add, it adds the product to c.
func Tile[F Float](c *F, cStride int, a *F, aStride int, b *F, rows, depth int, add bool) {
	switch size := sizeOf[F](); {
	case !Enabled:
		plainTile(c, cStride, a, aStride, b, rows, depth, add)
	case size == 4:
		tileSingles(raw(c), cStride*size, raw(a), aStride*size, raw(b), rows, depth, add)
	default:
		tileDoubles(raw(c), cStride*size, raw(a), aStride*size, raw(b), rows, depth, add)
	}
}

func plainTile[F Float](c *F, cStride int, a *F, aStride int, b *F, rows, depth int, add bool) {
	width := TileBytes / sizeOf[F]()
	for i := range rows {
		for j := 0; j < width; j += 8 {
			var s0, s1, s2, s3, s4, s5, s6, s7 F
			for p, x := range unsafe.Slice(at(a, i*aStride), depth) {
				y := (*[8]F)(raw(at(b, p*width+j)))
				s0, s1, s2, s3 = s0+x*y[0], s1+x*y[1], s2+x*y[2], s3+x*y[3]
				s4, s5, s6, s7 = s4+x*y[4], s5+x*y[5], s6+x*y[6], s7+x*y[7]
			}
			out := (*[8]F)(raw(at(c, i*cStride+j)))
			for l, sum := range [8]F{s0, s1, s2, s3, s4, s5, s6, s7} {
				if add {
					sum += out[l]
				}
				out[l] = sum
			}
		}
	}
}

// Group is how many rows Dots and AddScaled read side by side.
const Group = 4

// Dots multiplies each of up to Group rows by x. It writes a register of sums for each of Group rows, in
// which lane l has the terms l, l+Lanes and so on, added in that order.
func Dots[F Float](sums, a *F, stride, rows int, x []F) {
	switch size := sizeOf[F](); {
	case !Enabled:
		lanes := Lanes[F]()
		for i := range rows {
			out := unsafe.Slice(at(sums, i*lanes), lanes)
			clear(out)
			for p, y := range unsafe.Slice(at(a, i*stride), len(x)) {
				out[p&(lanes-1)] += y * x[p]
			}
		}
	case size == 4:
		dotsSingles(raw(sums), raw(a), stride*size, rows, raw(&x[0]), len(x)*size)
	default:
		dotsDoubles(raw(sums), raw(a), stride*size, rows, raw(&x[0]), len(x)*size)
	}
}

// AddScaled adds up to Group rows to sums in turn, each times its factor. It rounds as Dots does.
// It may write beyond the end of sums, up to a whole register.
func AddScaled[F Float](sums []F, a *F, stride, rows int, factors *[Group]F) {
	switch size := sizeOf[F](); {
	case !Enabled:
		for i, x := range factors[:rows] {
			for j, y := range unsafe.Slice(at(a, i*stride), len(sums)) {
				sums[j] += y * x
			}
		}
	case size == 4:
		addScaledSingles(raw(&sums[0]), raw(a), stride*size, rows, raw(factors), len(sums)*size)
	default:
		addScaledDoubles(raw(&sums[0]), raw(a), stride*size, rows, raw(factors), len(sums)*size)
	}
}
