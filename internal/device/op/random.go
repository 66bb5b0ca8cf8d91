package op

import (
	_ "embed" // for the CUDA versions of the functions below
	"math"
)

//go:embed random.cuh
var randomSupport string

// Random numbers follow from a key and a position. They have no state, so every back end and every
// way of fusing them gives the same numbers.
var (
	// RandomBits gives the top c bits of the b-th number of the SplitMix64 sequence seeded with a.
	RandomBits = define(&Op{Name: "RandomBits", CUDA: "T(splitmix(a, b) >> (64 - c))", Support: randomSupport, CPU: Funcs{
		i64: indexLoop(func(out, a, b, c []int64) {
			for i := range out {
				out[i] = int64(splitMix(uint64(a[i]), uint64(b[i])) >> (64 - c[i]))
			}
		}),
	}})

	// Poisson draws a count with mean a, for the Int64 key b and position c. A negative mean gives NaN.
	Poisson = define(&Op{Name: "Poisson", CUDA: "poisson(a, b, c)", Support: randomSupport, CPU: Funcs{f64: eachTriple(poisson)}})
)

func splitMix(seed, index uint64) uint64 {
	z := seed + (index+1)*0x9e3779b97f4a7c15
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

// uniform is in (0, 1).
func uniform(seed, index uint64) float64 {
	return (float64(splitMix(seed, index)>>12) + 0.5) / (1 << 52)
}

// poisson multiplies uniform numbers for a small mean, and uses Hörmann's transformed rejection (1993) for a large one.
func poisson(mean float64, key, position int64) float64 {
	seed := splitMix(uint64(key), uint64(position))
	switch {
	case !(mean >= 0):
		return math.NaN()
	case mean > 1e40: // the spread is below the last digit
		return mean
	case mean < 10:
		count, floor := uint64(0), math.Exp(-mean)
		for product := uniform(seed, 0); product > floor; product *= uniform(seed, count) {
			count++
		}
		return float64(count)
	}
	b := 0.931 + 2.53*math.Sqrt(mean)
	a := -0.059 + 0.02483*b
	whole := math.Floor(mean) // kept apart, since a huge mean would round the offset before it is tested
	for draw := uint64(0); ; draw += 2 {
		u, v := uniform(seed, draw)-0.5, uniform(seed, draw+1)
		margin := 0.5 - math.Abs(u)
		offset := math.Floor((2*a/margin+b)*u + (mean - whole) + 0.43)
		count := whole + offset
		if margin >= 0.07 && v <= 0.9277-3.6224/(b-2) {
			return count
		}
		if count < 0 || margin < 0.013 && v > margin {
			continue
		}
		if math.Log(v*(1.1239+1.1328/(b-3.4))/(a/(margin*margin)+b)) <= logPoisson(count, mean, offset-(mean-whole)) {
			return count
		}
	}
}

// logPoisson is the logarithm of the probability of a count that exceeds the mean by excess. For a large mean the
// terms of the plain formula cancel, so it takes Stirling's formula and a series in what is left.
func logPoisson(count, mean, excess float64) float64 {
	if mean < 1e6 {
		logFactorial, _ := math.Lgamma(count + 1)
		return count*math.Log(mean) - mean - logFactorial
	}
	r := excess / (count + mean)
	return -excess*r - 2*count*r*r*r*(1.0/3+r*r/5) - math.Log(2*math.Pi*count)/2 - 1/(12*count)
}
