package display_test

import (
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"gokernel/display"
	"gokernel/internal/compute/engine"
	"gokernel/internal/frontend/screen"
	"gokernel/tensor"
)

// A frontEnd keeps the text of every version of every output. Each takes it some time.
type frontEnd struct {
	mu      sync.Mutex
	ids     []string
	outputs [][]string
	cost    time.Duration
}

func (f *frontEnd) DisplayWithID(id string, b screen.Bundle) {
	f.mu.Lock()
	f.ids, f.outputs = append(f.ids, id), append(f.outputs, nil)
	f.mu.Unlock()
	f.UpdateDisplay(id, b)
}

func (f *frontEnd) UpdateDisplay(id string, b screen.Bundle) {
	time.Sleep(f.cost)
	f.mu.Lock()
	defer f.mu.Unlock()
	i := slices.Index(f.ids, id)
	f.outputs[i] = append(f.outputs[i], b["text/plain"].(string))
}

func (f *frontEnd) expect(t *testing.T, want ...string) {
	t.Helper()
	f.mu.Lock()
	defer f.mu.Unlock()
	if !slices.EqualFunc(f.outputs, want, func(versions []string, want string) bool { return strings.Contains(versions[len(versions)-1], want) }) {
		t.Errorf("got outputs %q, want them to end with %q", f.outputs, want)
	}
}

// watch runs a test on a clock that only sleeping moves.
func watch(t *testing.T, test func(*testing.T, *frontEnd)) {
	synctest.Test(t, func(t *testing.T) {
		f := &frontEnd{}
		screen.ConnectUpdater(f)
		defer screen.ConnectUpdater(nil)
		test(t, f)
	})
}

// cell runs on a goroutine of its own, as a notebook's does.
func cell(body func()) {
	screen.BeginCell()
	var running sync.WaitGroup
	running.Go(func() { scoped(body) })
	running.Wait()
	screen.EndCell()
}

func scoped(body func()) {
	tensor.Scope(func() *tensor.Tensor {
		body()
		return nil
	})
}

func TestDrawingKeepsToItsBudget(t *testing.T) {
	for _, cost := range []time.Duration{time.Millisecond, 20 * time.Millisecond, 200 * time.Millisecond} {
		watch(t, func(t *testing.T, f *frontEnd) {
			const steps, step = 12000, 10 * time.Millisecond
			f.cost = cost
			start := time.Now()
			cell(func() {
				bars := []*display.Bar{display.Progress(0), display.Progress(0), display.Progress(0)}
				for range steps {
					time.Sleep(step)
					for _, bar := range bars {
						bar.Step()
					}
				}
			})
			if share := float64(time.Since(start))/float64(steps*step) - 1; share > 0.05 || share < 0.01 {
				t.Errorf("at %v a drawing, drawing added %.1f%%", cost, 100*share)
			}
			f.expect(t, "12000 in", "12000 in", "12000 in")
		})
	}
}

func TestSkippedPicturesComputeNothingAndTheLastStays(t *testing.T) {
	watch(t, func(t *testing.T, f *frontEnd) {
		before := engine.Current().LiveBytes()
		cell(func() {
			view, x := display.Live(), row(0, 1)
			view.Image(x)
			engine.Current().ResetPeak()
			for i := range 100 {
				scoped(func() { view.Image(x.Add(i)) })
			}
			if stats, _ := engine.Current().Stats(); stats.Peak != stats.Allocated || len(f.outputs[0]) != 1 {
				t.Errorf("skipped calls took %d bytes, and showed %q", stats.Peak-stats.Allocated, f.outputs)
			}
		})
		f.expect(t, "range 99 to 100")
		if kept := engine.Current().LiveBytes() - before; kept > 0 {
			t.Errorf("%d bytes were kept", kept)
		}
	})
}

func TestTheLastPictureDoesNotWaitForTheCellsEnd(t *testing.T) {
	watch(t, func(t *testing.T, f *frontEnd) {
		cell(func() {
			view, numbers := display.Live(), []float64{1, 2}
			view.Plot(numbers)
			numbers[1] = 3
			view.Plot(numbers)
			numbers[1] = 4
			time.Sleep(time.Second)
			f.expect(t, "last 3")
		})
	})
}

func TestALaterCellGetsAnOutputOfItsOwn(t *testing.T) {
	watch(t, func(t *testing.T, f *frontEnd) {
		view, next := display.Live(), make(chan float64)
		cell(func() { view.Image(row(1)) })
		cell(func() {
			go func() {
				for v := range next {
					view.Plot([]float64{v})
				}
			}()
			next <- 2
			synctest.Wait()
		})
		cell(func() { // the goroutine is not this cell's
			next <- 3
			synctest.Wait()
		})
		close(next)
		f.expect(t, "range 1 to 1", "last 3")
	})
}

func TestAClearedDisplayComesBack(t *testing.T) {
	watch(t, func(t *testing.T, f *frontEnd) {
		cell(func() {
			bar := display.Progress(9)
			display.Clear()
			bar.Step()
		})
		f.expect(t, "0/9", "1/9")
	})
}

func TestCurvesKeepEveryPointInOrder(t *testing.T) {
	watch(t, func(t *testing.T, f *frontEnd) {
		types := []tensor.DType{tensor.Float32, tensor.Float64, tensor.Int64, tensor.Int32, tensor.Int16}
		curves, before := display.Curves(), engine.Current().LiveBytes()
		var want []float64
		cell(func() {
			for i := range 1500 {
				scoped(func() {
					if want = append(want, float64(i-700)); i%7 == 3 {
						curves.Add("a", i-700)
					} else {
						curves.Add("a", tensor.Ones(2).Sum().Mul(0.5).Mul(i-700).To(types[i%len(types)]))
					}
					curves.Add("b", tensor.Uint16.Full(40000).CPU())
				})
			}
		})
		f.expect(t, "a (1500 points, first -700, last 799), b (1500 points, first 40000, last 40000)")
		if kept := engine.Current().LiveBytes() - before; kept > 0 || !slices.Equal(curves.Values("a"), want) {
			t.Errorf("kept %d bytes, and got %v", kept, curves.Values("a"))
		}
	})
}

func TestProgressFollowsTheRate(t *testing.T) {
	watch(t, func(t *testing.T, f *frontEnd) {
		cell(func() {
			bar := display.Progress(1000, display.Title("Solve"))
			f.expect(t, "Solve: 0/1000 (0%) in 0.0 s")
			run := func(steps int, each time.Duration) {
				for range steps {
					time.Sleep(each)
					bar.Step()
				}
			}
			run(10, 4*time.Second)
			f.expect(t, "10/1000 (1%) in 40 s, 4 s/it, 1 h 6 min left")
			run(190, 250*time.Millisecond)
			f.expect(t, "200/1000 (20%) in 1 min 28 s, 4 it/s, 3 min 20 s left")
			bar.Set(0)
			run(50, 10*time.Millisecond)
		})
		f.expect(t, "50/1000 (5%) in 0.5 s, 100 it/s")
		if versions := f.outputs[0]; strings.Contains(versions[len(versions)-1], "left") {
			t.Error("a loop that has stopped has time left")
		}
	})
}
