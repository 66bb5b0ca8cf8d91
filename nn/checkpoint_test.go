package nn_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"gokernel/gpumem"
	"gokernel/internal/files"
	"gokernel/nn"
	"gokernel/tensor"
)

// A training has a parameter that is tied, one that is complex, and one that no gradient reaches.
type training struct {
	net          nn.Sequence
	gain, unused *nn.Param
	opt          *nn.Optimizer
}

func newTraining(optimizer func(any) *nn.Optimizer) *training {
	first, tied := nn.Linear(3, 3), nn.Linear(3, 3)
	tied.Weight = first.Weight
	r := &training{net: nn.Sequential(first, nn.BatchNorm1d(3), nn.Tanh(), tied)}
	r.gain, r.unused = nn.NewParam(tensor.Complex64.Rand(3)), nn.NewParam(tensor.Rand(2))
	r.opt = optimizer(r)
	return r
}

func adam(model any) *nn.Optimizer { return nn.Adam(model, 0.1) }

func (r *training) run(steps int) (losses []float64) {
	for range steps {
		losses = append(losses, step(r.opt, func() T {
			x := tensor.Arange(24).Sin().Reshape(8, 3)
			return nn.MSE(r.net.Forward(x).Mul(r.gain.Value()).Abs(), x)
		}))
		r.opt.LR *= 0.9
	}
	return losses
}

func mustSave(t *testing.T, model any) (path string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "run.npz")
	if err := nn.Save(path, model); err != nil {
		t.Fatal(err)
	}
	return path
}

// fingerprint is the bytes of all that Save writes.
func fingerprint(t *testing.T, model any) []byte {
	t.Helper()
	data, err := os.ReadFile(mustSave(t, model))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func arraysIn(t *testing.T, path string) map[string]T {
	t.Helper()
	file, err := files.Open(path, func() {})
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	arrays := map[string]T{}
	for _, name := range file.Names() {
		if arrays[name], err = tensor.Load(path, name); err != nil {
			t.Fatal(err)
		}
	}
	return arrays
}

func warningsOf(t *testing.T, f func()) string {
	t.Helper()
	file, err := os.Create(filepath.Join(t.TempDir(), "stderr"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	defer func(original *os.File) { os.Stderr = original }(os.Stderr)
	os.Stderr = file
	f()
	text, _ := os.ReadFile(file.Name())
	return string(text)
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, and want %s", err, text)
	}
}

func TestALoadedTrainingGoesOnWithTheSameBits(t *testing.T) {
	others := map[string]func(any) *nn.Optimizer{
		"SGD":   func(m any) *nn.Optimizer { return nn.SGD(m, 0.01, nn.Momentum(0.1)) },
		"Adam":  func(m any) *nn.Optimizer { return nn.Adam(m, 0.01, nn.WeightDecay(1)) },
		"AdamW": func(m any) *nn.Optimizer { return nn.AdamW(m, 0.01, nn.Eps(1)) },
		"LBFGS": func(m any) *nn.Optimizer { return nn.LBFGS(m, 0.5, nn.MaxIter(3), nn.HistorySize(2)) },
	}
	for _, optimizer := range optimizerSamples() {
		for _, steps := range []int{0, 3} {
			scoped(t, func() {
				original := newTraining(optimizer)
				original.run(steps)
				kind, _, _ := strings.Cut(original.opt.String(), "(")
				resumed := newTraining(others[kind])
				resumed.run(1)
				warnings := warningsOf(t, func() {
					if err := nn.Load(mustSave(t, original), resumed); err != nil {
						t.Fatal(err)
					}
				})
				if warnings != "" || resumed.opt.String() != original.opt.String() {
					t.Errorf("%v came back as %v. %s", original.opt, resumed.opt, warnings)
				}
				if got, want := resumed.run(3), original.run(3); !slices.Equal(got, want) || !bytes.Equal(fingerprint(t, resumed), fingerprint(t, original)) {
					t.Errorf("%v after %d steps: got %v, want %v", original.opt, steps, got, want)
				}
			})
		}
	}
}

func TestAFailedLoadLeavesTheOptimizerToo(t *testing.T) {
	scoped(t, func() {
		saved, model := newTraining(adam), newTraining(adam)
		saved.run(3)
		model.run(1)
		path, before := mustSave(t, saved), fingerprint(t, model)
		for text, spoil := range map[string]func(map[string]T){
			`the file lacks ["opt.lr"]`:                    func(a map[string]T) { delete(a, "opt.lr") },
			`the file lacks ["opt.state.gain.exp_avg_sq"]`: func(a map[string]T) { delete(a, "opt.state.gain.exp_avg_sq") },
			`the model lacks ["opt.state.more.step"]`:      func(a map[string]T) { a["opt.state.more.step"] = tensor.Ones() },
			`the model lacks ["opt.betas"`:                 func(a map[string]T) { delete(a, "opt.algorithm") },
			"opt.state.gain.exp_avg is Float32[4] in":      func(a map[string]T) { a["opt.state.gain.exp_avg"] = tensor.Ones(4) },
			"opt.state.unused.step is -1":                  func(a map[string]T) { a["opt.state.unused.step"] = tensor.Int64.Full(-1) },
			"must be Float64[2]":                           func(a map[string]T) { a["opt.betas"] = tensor.Float64.Zeros(3) },
			"Betas must be below 1":                        func(a map[string]T) { a["opt.betas"] = tensor.Float64.Ones(2) },
			`is "SGD" in`:                                  func(a map[string]T) { a["opt.algorithm"] = tensor.FromSlice([]byte("SGD")) },
			"opt.algorithm is Float32[100]":                func(a map[string]T) { a["opt.algorithm"] = tensor.Ones(100) },
		} {
			arrays := arraysIn(t, path)
			spoil(arrays)
			if err := tensor.Savez(path+".npz", arrays); err != nil {
				t.Fatal(err)
			}
			wantError(t, nn.Load(path+".npz", model), text)
		}
		if !bytes.Equal(before, fingerprint(t, model)) {
			t.Error("a failed Load changed something")
		}
	})
}

func TestLoadNeedsRoomAndKeepsNoneOfIt(t *testing.T) {
	scoped(t, func() {
		const size = 1 << 18
		p := nn.NewParam(tensor.Rand(size))
		opt := adam(p)
		run, loss := []any{p, opt}, func() T { return p.Value().Square().Sum() }
		step(opt, loss)
		path := mustSave(t, run)
		step(opt, loss)
		before, inUse := fingerprint(t, run), gpumem.Allocated()
		limited(t, inUse+10*size, func() { // room for the weight and one average
			if nn.Load(path, run) == nil {
				t.Error("it was loaded without room")
			}
		})
		if !bytes.Equal(before, fingerprint(t, run)) {
			t.Error("a failed Load changed something")
		}
		if err := nn.Load(path, run); err != nil || gpumem.Allocated() != inUse {
			t.Errorf("%d bytes became %d: %v", inUse, gpumem.Allocated(), err)
		}
	})
}

func TestAnEstimateUndoesALoad(t *testing.T) {
	scoped(t, func() {
		r := newTraining(adam)
		path := mustSave(t, newTraining(func(m any) *nn.Optimizer { return nn.Adam(m, 1, nn.Eps(1)) }))
		r.run(2)
		before := fingerprint(t, r)
		tensor.Estimate(func() T {
			if err := nn.Load(path, r); err != nil || r.opt.LR != 1 {
				t.Errorf("got %v and %v", r.opt, err)
			}
			r.run(1)
			mustSave(t, r)
			return nil
		})
		if !bytes.Equal(before, fingerprint(t, r)) {
			t.Error("the estimate changed something")
		}
	})
}

func TestWeightsAloneRestartTheOptimizerWithAWarning(t *testing.T) {
	scoped(t, func() {
		used, fresh := newTraining(adam), newTraining(adam)
		used.run(2)
		used.opt.LR = fresh.opt.LR
		path := mustSave(t, training{net: fresh.net, gain: fresh.gain, unused: fresh.unused})
		var err error
		if text := warningsOf(t, func() { err = nn.Load(path, used) }); err != nil || !strings.Contains(text, `"opt", which starts afresh`) {
			t.Errorf("got %v and %q", err, text)
		}
		if got, want := used.run(3), fresh.run(3); !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}

func TestAModelAloneLoadsFromAFileWithAnOptimizer(t *testing.T) {
	scoped(t, func() {
		saved, model := newTraining(adam), newTraining(adam)
		saved.run(1)
		model.opt = nil
		if err := nn.Load(mustSave(t, saved), model); err != nil || !same(weights(model.net), weights(saved.net)) {
			t.Errorf("the weights did not come back: %v", err)
		}
	})
}

func TestWhatCannotBeSavedIsAnError(t *testing.T) {
	scoped(t, func() {
		net, other := nn.Linear(2, 2), nn.Linear(2, 2)
		opt := adam(net)
		path := mustSave(t, map[string]any{"net": net, "x": opt})
		for text, entry := range map[string]any{
			`"x" (int)`: 7, `"x" (*tensor.Tensor)`: tensor.Ones(1), `"x" (nil)`: (*nn.Optimizer)(nil), `"x" (a struct)`: struct{ N int }{},
			`"x" (nn.Func)`: nn.Func(other.Forward), `"x" (map[string]interface {})`: map[string]any{"a": 1}, `"x.1" (string)`: []any{opt, "a"},
			"a copy of an optimiser": *opt, "not beside it": adam([]any{net, other}),
		} {
			model := map[string]any{"net": net, "x": entry}
			wantError(t, nn.Save(path, model), text)
			wantError(t, nn.Load(path, model), text)
		}
		wantError(t, nn.Save(path, opt), "beside its model")
		wantError(t, nn.Save(path, map[string]any{"net": net, "x": opt, "x.lr": other.Bias}), `two arrays would be named "x.lr"`)
		step(opt, func() T {
			wantError(t, nn.Load(path, map[string]any{"net": net, "x": opt}), "inside a step")
			return net.Bias.Value().Sum()
		})
		runtime.KeepAlive(other) // an optimiser does not keep it
	})
}

func TestAModelsOwnFieldsAreNotAnError(t *testing.T) {
	scoped(t, func() {
		type model struct {
			net      nn.Layer
			depth    int
			psf      T
			act      func(T) T
			settings map[string]any
		}
		m := &model{nn.Sequential(nn.Linear(1, 1), nn.Func((T).Sin)), 2, tensor.Ones(1), (T).Cos, map[string]any{"a": 1}}
		if text := warningsOf(t, func() { mustSave(t, map[string]any{"m": m, "again": m, "relu": nn.ReLU()}) }); text != "" {
			t.Error(text)
		}
		// Beside an optimiser, a field may well be meant to be saved. The directory makes the warning a new one.
		key := t.TempDir()
		run := map[string]any{key: struct {
			m *model
			*nn.Optimizer
			epoch int
		}{m, adam(m), 3}}
		text := warningsOf(t, func() { mustSave(t, run); mustSave(t, run) })
		if strings.Count(text, "Warning") != 1 || !strings.Contains(text, fmt.Sprintf("[%q]", key+".epoch")) {
			t.Errorf("got %q", text)
		}
		if arraysIn(t, mustSave(t, run))[key+".optimizer.lr"] == nil {
			t.Error("the embedded optimiser was not saved")
		}
	})
}
