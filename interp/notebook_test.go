package interp_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gokernel/internal/compute/engine"
	"gokernel/interp"
	"gokernel/interp/internal/rt"
)

// A session is a notebook that numbers its cells, and fails its test when one surprises it.
type session struct {
	*interp.Notebook
	t     testing.TB
	count int
}

func newSession(t testing.TB) *session {
	t.Helper()
	notebook, err := interp.New()
	if err != nil {
		t.Fatal(err)
	}
	// Earlier tests' tensors would count towards this one's figures.
	if err := engine.Current().Reset(context.Background()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = engine.Current().SetLimit(0) })
	t.Cleanup(notebook.Close) // or each collection would take longer than the last
	older := goroutineNumbers()
	t.Cleanup(func() { // they would keep the notebook, and make later tests' cells end with a collection
		if left := slices.DeleteFunc(goroutineNumbers(), func(n int) bool { return slices.Contains(older, n) }); len(left) > 0 {
			notebook.StopGoroutines(left)
		}
	})
	return &session{Notebook: notebook, t: t}
}

func onGPU() bool {
	report, _ := engine.Current().Describe()
	return report.Device != "cpu"
}

func goroutineNumbers() (numbers []int) {
	rt.Inspect(func() {
		for _, g := range rt.Goroutines() {
			numbers = append(numbers, g.Number)
		}
	})
	return numbers
}

func (s *session) try(code string, interrupts <-chan struct{}) (result string, failure *interp.Error) {
	s.t.Helper()
	s.count++
	shown, err := s.Run(interp.Cell{Number: s.count, Code: code, Interrupts: interrupts})
	if err != nil && !errors.As(err, &failure) {
		s.t.Fatalf("%s\ngave %v", code, err)
	}
	result, _ = shown["text/plain"].(string)
	return result, failure
}

func (s *session) run(code string) string {
	s.t.Helper()
	result, failure := s.try(code, nil)
	if failure != nil {
		s.t.Fatalf("%s\nfailed: %v", code, failure)
	}
	return result
}

func (s *session) expect(code, want string) {
	s.t.Helper()
	if got := s.run(code); got != want {
		s.t.Errorf("%s\ngave %q, want %q", code, got, want)
	}
}

// fails checks that the error, which starts with its name, has each of the wanted parts.
func (s *session) fails(code string, wants ...string) (places []interp.Place) {
	s.t.Helper()
	_, failure := s.try(code, nil)
	s.expectError(failure, wants...)
	return failure.Places
}

func (s *session) expectError(failure *interp.Error, wants ...string) {
	s.t.Helper()
	if failure == nil {
		s.t.Fatalf("cell %d did not fail", s.count)
	}
	for _, want := range wants {
		if !strings.Contains(failure.Error(), want) {
			s.t.Errorf("cell %d failed with %q, which lacks %q", s.count, failure, want)
		}
	}
}

// printed returns what f writes to the given streams.
func printed(t *testing.T, f func(), streams ...**os.File) string {
	t.Helper()
	file, err := os.Create(filepath.Join(t.TempDir(), "output"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	for _, stream := range streams {
		defer func(original *os.File) { *stream = original }(*stream)
		*stream = file
	}
	f()
	text, err := os.ReadFile(file.Name())
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}
