package nn_test

import (
	"encoding/json"
	"fmt"
	"go/types"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gokernel/internal/stored"
	"gokernel/nn"
	"gokernel/tensor"
	"gokernel/tests/storedtest"
)

// layerSamples has a layer from each constructor, by the number of axes of its input. The input has 4 channels, and 4 of all else.
func layerSamples() map[int][]nn.Layer {
	return map[int][]nn.Layer{
		2: {
			nn.Linear(4, 3), nn.Linear(4, 3, nn.NoBias()), nn.BatchNorm1d(4, nn.Eps(0.5), nn.Momentum(0.3)), nn.GroupNorm(2, 4, nn.Eps(0.1)),
			nn.ReLU(), nn.LeakyReLU(0.1), nn.LeakyReLU(2), nn.ELU(), nn.GELU(), nn.SiLU(), nn.Sigmoid(), nn.Tanh(), nn.Softplus(), nn.Softmax(-1),
			nn.Sequential(nn.Linear(4, 2), nn.Tanh()), nn.Dropout(0.5), nn.InstanceNorm1d(4),
			nn.LayerNorm(4, nn.NoBias()), nn.LayerNorm([]int{4, 4}, nn.Affine(false), nn.Eps(0.1)),
		},
		4: {
			nn.Conv2d(4, 2, []int{1, 2}, nn.Stride(2, 1), nn.Padding(1), nn.Dilation(2), nn.Groups(2)),
			nn.ConvTranspose2d(4, 1, 2, nn.Stride(2), nn.OutputPadding(1)), nn.BatchNorm2d(4), nn.Flatten(),
			nn.MaxPool2d([]int{2}, nn.Stride(1)), nn.AvgPool2d(2, nn.Padding(1)), nn.Upsample(2), nn.Upsample(3, nn.Bilinear()),
			nn.InstanceNorm2d(4, nn.Affine(true)), nn.PixelShuffle(2), nn.PixelUnshuffle(2),
		},
		5: {nn.Conv3d(4, 1, 2), nn.ConvTranspose3d(4, 1, 1), nn.BatchNorm3d(4), nn.MaxPool3d(2), nn.AvgPool3d([]int{1, 2, 4}), nn.InstanceNorm3d(4)},
	}
}

func optimizerSamples() []func(any) *nn.Optimizer {
	return []func(any) *nn.Optimizer{
		func(m any) *nn.Optimizer { return nn.SGD(m, 0.1) },
		func(m any) *nn.Optimizer { return nn.SGD(m, 0.1, nn.Momentum(0.8), nn.WeightDecay(0.1)) },
		func(m any) *nn.Optimizer { return nn.Adam(m, 0.1, nn.Betas(0.5, 0.6), nn.Eps(0.01)) },
		func(m any) *nn.Optimizer { return nn.AdamW(m, 0.1) },
		func(m any) *nn.Optimizer {
			o := nn.Adam(m, 0.1, nn.ClipValue(0.02), nn.ClipNorm(0.05))
			params := nn.Params(m)
			o.SetLRScale(params[slices.Min(slices.Collect(maps.Keys(params)))], 0)
			return o
		},
		func(m any) *nn.Optimizer { return nn.LBFGS(m, 1, nn.MaxIter(2), nn.HistorySize(7)) },
	}
}

func TestEveryTypeAndConstructorHasAForm(t *testing.T) {
	objects := storedtest.Declarations(t, "gokernel/nn")
	if names := storedtest.Formless(objects); len(names) > 0 {
		t.Errorf("%v have no form", names)
	}
	scoped(t, func() {
		sampled := fmt.Sprint(layerSamples()) + " NewParam( NewBuffer("
		for _, optimizer := range optimizerSamples() {
			sampled += " " + optimizer(nn.Linear(1, 1)).String()
		}
		for _, object := range objects {
			f, ok := object.(*types.Func)
			if !ok || !f.Exported() || f.Signature().Results().Len() != 1 {
				continue
			}
			result := strings.TrimPrefix(f.Signature().Results().At(0).Type().String(), "*")
			words := strings.FieldsFunc(sampled, func(r rune) bool { return strings.ContainsRune(" \n()[]", r) })
			if strings.HasPrefix(result, "gokernel/nn.") && !slices.Contains(words, f.Name()) {
				t.Errorf("%s is not among the samples that go through their forms", f.Name())
			}
		}
	})
}

func TestARestoredLayerGivesTheSameBits(t *testing.T) {
	scoped(t, func() {
		for rank, layers := range layerSamples() {
			x := tensor.Randn(slices.Repeat([]int{4}, rank)...)
			for _, layer := range layers {
				random := stored.Settings()["gokernel/tensor.RNGState"].Get
				before := random()
				restored := storedtest.Copy(t, layer)
				if fmt.Sprint(restored) != fmt.Sprint(layer) || !slices.Equal(restored.Forward(x).Float64s(), layer.Forward(x).Float64s()) {
					t.Errorf("%v came back as %v, or gives other numbers", layer, restored)
				}
				if random() != before {
					t.Errorf("restoring %v drew random numbers", layer)
				}
			}
		}
	})
}

func TestARestoredTrainingGoesOnWithTheSameBits(t *testing.T) {
	type run struct {
		Opt *nn.Optimizer
		Net nn.Sequence
	}
	for _, optimizer := range optimizerSamples() {
		scoped(t, func() {
			first, tied := nn.Linear(3, 3), nn.Linear(3, 3)
			tied.Weight = first.Weight
			net, x := nn.Sequential(first, nn.BatchNorm1d(3, nn.Momentum(0.3)), nn.Tanh(), nn.Dropout(0.2), tied), tensor.Randn(8, 3)
			train := func(r run) (losses []float64) {
				tensor.Seed(5)
				for range 3 {
					losses = append(losses, step(r.Opt, func() T { return nn.MSE(r.Net.Forward(x), x) }))
					r.Opt.LR *= 0.9
				}
				return losses
			}
			original := run{optimizer(net), net}
			train(original)
			restored := storedtest.Copy(t, original)
			if got, want := train(restored), train(original); !slices.Equal(got, want) || !same(weights(restored), weights(original)) {
				t.Errorf("%v: got %v, want %v", original.Opt, got, want)
			}
		})
	}
}

func TestLiteralsAndOptionsComeBack(t *testing.T) {
	for _, value := range []any{
		&nn.Param{}, &nn.LinearLayer{}, &nn.ConvLayer{}, &nn.BatchNormLayer{}, &nn.GroupNormLayer{}, &nn.NormLayer{}, &nn.Optimizer{LR: 2},
		nn.Option{}, nn.Stride(1, 2), nn.Betas(0.1, 0.2), nn.NoBias(), nn.Affine(true),
	} {
		if got := storedtest.Copy(t, value); !reflect.DeepEqual(got, value) {
			t.Errorf("%#v came back as %#v", value, got)
		}
	}
}

func TestADamagedFormIsRefused(t *testing.T) {
	for name, texts := range map[string][]string{
		"Option": {`{"Name": "Betas", "Floats": [0.5]}`, `{"Name": "Dropout"}`},
		"fixed": {
			`{}`, `{"Constructor": "Linear", "Ints": [1, 1]}`, `{"Constructor": "MaxPool2d"}`, `{"Constructor": "Softmax"}`,
			`{"Constructor": "ReLU", "Ints": [1]}`, `{"Constructor": "Upsample", "Ints": [-1]}`,
		},
		"dropout":     {`{}`, `{"Constructor": "Dropout"}`, `{"Constructor": "Dropout", "Floats": [2]}`},
		"NormLayer":   {`{"Call": {"Constructor": "LayerNorm"}}`, `{"Call": {"Constructor": "InstanceNorm2d", "Ints": [0]}}`},
		"LinearLayer": {`{"Call": {"Constructor": "Linear", "Ints": [1]}}`, `{"Call": {"Constructor": "Bilinear"}}`},
		"ConvLayer":   {`{"Call": {"Constructor": "Conv2d", "Ints": [1, 1, 3], "Options": [{"Name": "Groups"}]}}`},
		"Optimizer": {
			`{"Constructor": "Lion"}`, `{"Constructor": "SGD", "Options": [{"Name": "Momentum"}]}`, `{"Constructor": "SGD", "States": [{"Steps": -1}]}`,
			`{"Constructor": "LBFGS", "States": [{"Steps": 1}]}`, `{"Constructor": "LBFGS", "States": [{"Steps": 1, "History": [null, null]}]}`,
			`{"Constructor": "LBFGS", "Options": [{"Name": "HistorySize", "Floats": [1e12]}]}`,
			`{"Constructor": "SGD", "States": [{"Scaled": true, "LRScale": -1}]}`,
		},
	} {
		form := stored.Named("gokernel/nn." + name)
		for _, text := range texts {
			fields := reflect.New(form.Stored).Interface()
			if err := json.Unmarshal([]byte(text), fields); err != nil {
				t.Fatal(err)
			}
			if form.Load(reflect.New(form.Type).Interface(), fields) == nil {
				t.Errorf("%s took %s", name, text)
			}
		}
	}
}

func TestTF32IsASetting(t *testing.T) {
	setting := stored.Settings()["gokernel/nn.AllowTF32"]
	nn.AllowTF32(true)
	defer nn.AllowTF32(false)
	saved := setting.Get()
	nn.AllowTF32(false)
	apply, err := setting.Parse(saved)
	if err != nil || setting.Get() != "false" {
		t.Fatalf("parsing gave %v, and left %s", err, setting.Get())
	}
	if apply(); setting.Get() != "true" {
		t.Error("TF32 did not come back")
	}
	if _, err := setting.Parse("perhaps"); err == nil {
		t.Error("nonsense was parsed")
	}
}
