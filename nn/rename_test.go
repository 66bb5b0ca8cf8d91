package nn_test

import (
	"cmp"
	"path/filepath"
	"strings"
	"testing"

	"gokernel/nn"
	"gokernel/tensor"
)

func saveAs(t *testing.T, model any) (path string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "weights.safetensors")
	if err := nn.Save(path, model); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestWhatSaveWritesLoadReads(t *testing.T) {
	scoped(t, func() {
		saved := map[string]any{"w": nn.NewParam(tensor.Randn(2, 3)), "b": nn.NewParam(tensor.Randn(3)), "step": nn.NewParam(tensor.Randn())}
		for _, extension := range []string{".npz", ".safetensors", ".mat"} {
			model := map[string]any{"w": nn.NewParam(tensor.Zeros(2, 3)), "b": nn.NewParam(tensor.Zeros(3)), "step": nn.NewParam(tensor.Zeros())}
			path := filepath.Join(t.TempDir(), "weights"+extension)
			if err := cmp.Or(nn.Save(path, saved), nn.Load(path, model)); err != nil || string(fingerprint(t, model)) != string(fingerprint(t, saved)) {
				t.Errorf("%s gave other weights: %v", extension, err)
			}
			model["w"] = nn.NewParam(tensor.Zeros(3, 2))
			wantError(t, nn.Load(path, model), "w is Float32[2 3] in")
		}
	})
}

func TestAPrefixPicksOneModelOfAFile(t *testing.T) {
	scoped(t, func() {
		net, ema, model := nn.Linear(2, 3), nn.Linear(2, 3), nn.Linear(2, 3)
		path := saveAs(t, map[string]any{"net": net, "net_ema": ema})
		for prefix, want := range map[string]any{"net": net, "net.": net, "net_ema": ema} {
			if err := nn.LoadPrefix(path, model, prefix); err != nil || !same(weights(model), weights(want)) {
				t.Errorf("%q gave other weights: %v", prefix, err)
			}
		}
	})
}

func TestARenamingResumesATraining(t *testing.T) {
	scoped(t, func() {
		saved, model := newTraining(adam), newTraining(adam)
		saved.run(2)
		path := saveAs(t, map[string]any{"run": saved, "other": nn.Linear(1, 1)})
		err := nn.LoadRenamed(path, model, func(name string) string {
			if strings.HasPrefix(name, "other.") {
				return ""
			}
			return strings.ReplaceAll(name, "run.", "")
		})
		if err != nil || string(fingerprint(t, model)) != string(fingerprint(t, saved)) {
			t.Errorf("the training did not come back: %v", err)
		}
	})
}

func TestAMismatchListsBothSidesAndWhatToDo(t *testing.T) {
	scoped(t, func() {
		model := nn.Linear(2, 3)
		before := weights(model)
		wrapped, twice := saveAs(t, map[string]any{"module": nn.Linear(2, 3)}), saveAs(t, []any{nn.Linear(2, 3), nn.Linear(2, 4)})
		wantError(t, nn.Load(wrapped, model),
			`the file lacks ["weight" "bias"], and the model lacks ["module.bias" "module.weight"]; use nn.LoadPrefix(path, model, "module.")`)
		wantError(t, nn.Load(twice, model), `use nn.LoadPrefix with one of ["0." "1."]`)
		wantError(t, nn.LoadPrefix(wrapped, model, "net"), `the file lacks ["weight" "bias"]; it holds ["module.bias" "module.weight"]; use`)
		wantError(t, nn.LoadPrefix(twice, model, "1"), "1.weight is Float32[4 2] in")
		wantError(t, nn.Load(twice, []any{model}), `the model lacks ["1.bias" "1.weight"]; both have ["0.bias" "0.weight"]; nn.LoadRenamed can`)
		wantError(t, nn.Load(saveAs(t, nn.Linear(2, 3, nn.NoBias())), model), `the file lacks ["bias"]; both have ["weight"]`)
		wantError(t, nn.LoadRenamed(twice, model, func(name string) string { return name[2:] }), `"0.bias" and "1.bias" in`)
		wantError(t, nn.LoadRenamed(twice, model, nil), "the function is nil")

		bare := filepath.Join(t.TempDir(), "bare.npy")
		if err := tensor.Save(bare, tensor.Ones(3)); err != nil {
			t.Fatal(err)
		}
		wantError(t, nn.Load(bare, model), "one array without a name")
		if !same(before, weights(model)) {
			t.Error("a failed Load changed the model")
		}
	})
}
