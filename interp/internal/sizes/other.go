package sizes

import (
	"bufio"
	"bytes"
	"image"
	"math"
	"math/rand"
	randv2 "math/rand/v2"
	"strings"

	"gonum.org/v1/gonum/stat/combin"
	"gonum.org/v1/gonum/stat/distmv"
)

var otherRules = []rule{
	{product(1, 0, 1), []any{strings.Repeat, bytes.Repeat}},
	{product(1, 1), []any{(*strings.Builder).Grow, (*bytes.Buffer).Grow, bufio.NewReaderSize, bufio.NewWriterSize}},
	{product(word, 0), []any{rand.Perm, randv2.Perm, distmv.NewUnitUniform}},
	{product(word, 1), []any{(*rand.Rand).Perm, (*randv2.Rand).Perm}},

	{pixels(1), []any{image.NewGray, image.NewAlpha, image.NewPaletted, image.NewYCbCr}},
	{pixels(2), []any{image.NewGray16, image.NewAlpha16, image.NewNYCbCrA}},
	{pixels(4), []any{image.NewRGBA, image.NewNRGBA, image.NewCMYK}},
	{pixels(8), []any{image.NewRGBA64, image.NewNRGBA64}},

	{selections(false), []any{combin.Combinations}},
	{selections(true), []any{combin.Permutations}},
	{cartesian, []any{combin.Cartesian}},
}

func pixels(size float64) func(arguments) float64 {
	return func(a arguments) float64 {
		r := a[0].Interface().(image.Rectangle)
		return size * float64(max(r.Dx(), 0)) * float64(max(r.Dy(), 0))
	}
}

// tupleBytes is the size of a []int and its header.
func tupleBytes(length float64) float64 { return word * (length + 3) }

// selections is the rule for listing the ways to take k of n things.
func selections(ordered bool) func(arguments) float64 {
	logFactorial := func(n float64) float64 {
		log, _ := math.Lgamma(n + 1)
		return log
	}
	return func(a arguments) float64 {
		n, k := a.count(0), a.count(1)
		if k > n {
			return 0
		}
		logWays := logFactorial(n) - logFactorial(n-k)
		if !ordered {
			logWays -= logFactorial(k)
		}
		return math.Exp(logWays) * tupleBytes(k)
	}
}

func cartesian(a arguments) float64 {
	total := tupleBytes(a.count(0))
	for _, length := range a[0].Interface().([]int) {
		total *= float64(max(length, 0))
	}
	return total
}
