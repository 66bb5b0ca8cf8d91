package fft

import (
	"math"
	"slices"
	"sync"
)

const (
	// longLine is the greatest length whose plan is cached, and whose memory is on Go's heap.
	longLine = 1 << 16
	// maxCachedPlans covers the axes of a few shapes in both precisions.
	maxCachedPlans = 16
)

// A plan holds the tables for lines of one length. It does not change once it is made.
type plan[F float] struct {
	n         int
	stockham  *stockham[F]  // for a length with only small factors
	bluestein *bluestein[F] // for any other
	halfSteps []cx[F]       // exp(-πik/n) for k up to n/2, for real rows of length 2n
}

func newPlan[F float](n int, mem *arena) *plan[F] {
	p := &plan[F]{n: n, halfSteps: rootsOfUnity[F](n/2+1, 2*n, mem)}
	if radices, ok := factor(n); ok {
		p.stockham = newStockham[F](radices, mem)
	} else {
		p.bluestein = newBluestein[F](n, mem)
	}
	return p
}

// workLen is the room that one line needs while it is transformed.
func (p *plan[F]) workLen() int {
	if p.bluestein != nil {
		return len(p.bluestein.filter)
	}
	return p.n
}

var cache struct {
	sync.Mutex
	plans []any // of either precision, the most recently used last
}

// planFor returns a plan that is good until mem is released.
func planFor[F float](n int, mem *arena) *plan[F] {
	if mem.offHeap {
		return newPlan[F](n, mem)
	}
	cache.Lock()
	defer cache.Unlock()
	for i, entry := range cache.plans {
		if p, ok := entry.(*plan[F]); ok && p.n == n {
			cache.plans = append(slices.Delete(cache.plans, i, i+1), p)
			return p
		}
	}
	if len(cache.plans) == maxCachedPlans {
		cache.plans = slices.Delete(cache.plans, 0, 1)
	}
	p := newPlan[F](n, mem)
	cache.plans = append(cache.plans, p)
	return p
}

// rootsOfUnity returns root(k, n) for every k below count.
func rootsOfUnity[F float](count, n int, mem *arena) []cx[F] {
	// The product of a coarse and a fine root costs one rounding, and saves nearly all the sines.
	fine := make([]complex128, min(count, 256))
	for k := range fine {
		fine[k] = root(k, n)
	}
	roots := table[F](mem, count)
	for start := 0; start < count; start += len(fine) {
		coarse := root(start, n)
		for k, w := range fine[:min(len(fine), count-start)] {
			roots[start+k] = narrow[F](coarse * w)
		}
	}
	return roots
}

// root is exp(-2πik/n). Whole quarter turns are taken out in integers, so they are exact.
func root(k, n int) complex128 {
	sin, cos := math.Sincos(math.Pi / 2 * float64(4*k%n) / float64(n))
	switch 6 * (4 * k % n) { // so that short transforms of whole numbers are exact where they can be
	case 2 * n:
		sin = 0.5
	case 3 * n:
		sin, cos = math.Sqrt2/2, math.Sqrt2/2
	case 4 * n:
		cos = 0.5
	}
	return complex(cos, -sin) * [4]complex128{1, -1i, -1, 1i}[4*k/n%4]
}
