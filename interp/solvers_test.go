package interp_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var solverParts = regexp.MustCompile(`// (loop|result)\n`)

// prepareSolver sets up one of the benchmarks' cells on arrays so small that only the host's work counts.
func prepareSolver(s *session, name string, iterations int) (loop, result string) {
	text, err := os.ReadFile(filepath.Join("..", "bench", "cells", name+".cell"))
	if err != nil {
		s.t.Fatal(err)
	}
	parts := solverParts.Split(string(text), -1)
	size := 4
	if name == "epie" { // whose windows are that large
		size = 16
	}
	s.run(fmt.Sprintf(`
		n, iterations := %d, %d
		tensor.Seed(1)
		func load(name string) *tensor.Tensor {
			switch name {
			case "corners":
				return tensor.FromSlice([]int{0, 0, 3, 4, 9, 2, 12, 12})
			case "amplitudes", "phases":
				return tensor.Rand(4, 4, 4)
			case "probe", "propagator", "b":
				return tensor.Rand(4, 4).To(tensor.Complex64)
			case "coils":
				return tensor.Rand(2, 4, 4).To(tensor.Complex64)
			}
			return tensor.Rand(n, n).Div(n * n)
		}`, size, iterations))
	s.run(parts[0])
	return parts[1], strings.TrimSpace(parts[2])
}

var (
	solverCells = []string{"tv", "cg", "fista"}
	solverForms = []string{"", "_struct", "_closure"}
)

func TestASolverGivesTheSameAnswerInEveryForm(t *testing.T) {
	for _, solver := range solverCells {
		var want string
		for _, form := range solverForms {
			s := newSession(t)
			loop, result := prepareSolver(s, solver+form, 3)
			if got := s.run(loop + result + ".Float64s()"); form == "" {
				want = got
			} else if got != want {
				t.Errorf("%s%s gave %s, want %s", solver, form, got, want)
			}
		}
	}
}

// BenchmarkIteration is for profiling what limits a GPU on small arrays. An iteration of epie has 4 windows, and one of multislice has 4 slices.
func BenchmarkIteration(b *testing.B) {
	names := []string{"diffusion", "bilateral", "sense", "epie", "multislice"}
	for _, solver := range solverCells {
		for _, form := range solverForms {
			names = append(names, solver+form)
		}
	}
	for _, name := range names {
		b.Run(name, func(b *testing.B) {
			s := newSession(b)
			loop, _ := prepareSolver(s, name, b.N)
			b.ReportAllocs()
			b.ResetTimer()
			s.run(loop)
		})
	}
}

// BenchmarkWatchedIteration adds what a live display costs in an iteration that draws nothing.
func BenchmarkWatchedIteration(b *testing.B) {
	const progress, picture, curve = "bar.Step();", "view.Image(u);", `curves.Add("size", size);`
	for name, call := range map[string]string{"none": "", "progress": progress, "picture": picture, "curve": curve, "all": progress + picture + curve} {
		b.Run(name, func(b *testing.B) {
			s := newSession(b)
			loop, _ := prepareSolver(s, "tv", b.N)
			s.run("bar, view, curves, size := display.Progress(0), display.Live(), display.Curves(), u.Sum()")
			s.run("ballast := tensor.Zeros(1 << 20)") // which sets how many scalars are read at once
			b.ReportAllocs()
			b.ResetTimer()
			s.run(strings.TrimSuffix(strings.TrimSpace(loop), "}") + "size = u.Sum()\n" + call + "\n}")
		})
	}
}
