package nn_test

import (
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gokernel/nn"
	"gokernel/tensor"
)

type block struct {
	*nn.ConvLayer
	PSFScale *nn.Param
	parent   *network
}

type network struct {
	blocks    []block
	byName    map[string]nn.Layer
	stepSizes [2]*nn.Param
	anything  any
	tied      *nn.Param
	absent    *nn.LinearLayer
	data      T
}

func newNetwork() *network {
	n := &network{
		byName:    map[string]nn.Layer{"b": nn.Sequential(nn.ReLU(), nn.BatchNorm2d(2)), "a": nn.Linear(2, 3, nn.NoBias())},
		stepSizes: [2]*nn.Param{nn.NewParam(tensor.Rand())}, data: tensor.Ones(3), absent: nil,
	}
	n.blocks = []block{{nn.Conv2d(1, 2, 3), nn.NewParam(tensor.Rand(2)), n}}
	n.anything, n.tied = struct{ inner *nn.Param }{nn.NewBuffer(tensor.Rand(1).Mul(1e6).To(tensor.Int32))}, n.stepSizes[0]
	return n
}

func TestParametersAreFoundOnceUnderPyTorchsNames(t *testing.T) {
	want := strings.Fields(`anything.inner blocks.0.bias blocks.0.psf_scale blocks.0.weight by_name.a.weight
		by_name.b.1.bias by_name.b.1.running_mean by_name.b.1.running_var by_name.b.1.weight step_sizes.0`)
	if got := slices.Sorted(maps.Keys(nn.Params(newNetwork()))); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestLoadTakesAllOrNothing(t *testing.T) {
	scoped(t, func() {
		saved, model, path := newNetwork(), newNetwork(), filepath.Join(t.TempDir(), "weights.npz")
		before := weights(model)
		for text, spoil := range map[string]func(map[string]T){
			`the file lacks ["step_sizes.0"]`:  func(arrays map[string]T) { delete(arrays, "step_sizes.0") },
			`the model lacks ["more"]`:         func(arrays map[string]T) { arrays["more"] = tensor.Ones(1) },
			"anything.inner is Float32[2] in ": func(arrays map[string]T) { arrays["anything.inner"] = tensor.Ones(2) },
			"step_sizes.0 is Complex64[] in ":  func(arrays map[string]T) { arrays["step_sizes.0"] = tensor.Full(1i) },
		} {
			arrays := map[string]T{"tied": tensor.Ones(), "by_name.b.1.num_batches_tracked": tensor.Ones()}
			for name, p := range nn.Params(saved) {
				arrays[name] = p.Value()
			}
			if spoil(arrays); tensor.Savez(path, arrays) != nil {
				t.Fatal("cannot save")
			}
			if err := nn.Load(path, model); err == nil || !strings.Contains(err.Error(), text) || strings.Contains(err.Error(), "tied") {
				t.Errorf("got %v, and want %s", err, text)
			}
		}
		if err := nn.Save(path, saved); err != nil {
			t.Fatal(err)
		}
		whole, _ := os.ReadFile(path)
		if cut := path + ".cut"; os.WriteFile(cut, whole[:len(whole)/2], 0o600) != nil || nn.Load(cut, model) == nil {
			t.Error("half a file was loaded")
		}
		if !same(before, weights(model)) {
			t.Error("a failed Load changed the model")
		}
		if err := nn.Load(path, model); err != nil || !same(weights(saved), weights(model)) {
			t.Errorf("the weights did not come back: %v", err)
		}
	})
}

func TestMisuseIsExplained(t *testing.T) {
	x, linear := tensor.Ones(2, 3, 4, 4), nn.Linear(4, 4)
	optimizer := nn.SGD(linear, 0.1)
	for text, f := range map[string]func(){
		"must be positive, not 0":                func() { nn.Linear(0, 1) },
		"Stride(2) does not apply":               func() { nn.Linear(1, 1, nn.Stride(2)) },
		"Stride takes one number or 2":           func() { nn.Conv2d(1, 1, 3, nn.Stride(1, 2, 3)) },
		"Padding must be from 0":                 func() { nn.Conv2d(1, 1, 3, nn.Padding(-1)) },
		"an int or an []int, not float64":        func() { nn.Conv2d(1, 1, 3.0) },
		"2 groups do not divide":                 func() { nn.Conv2d(3, 4, 3, nn.Groups(2)) },
		"must be less than Stride":               func() { nn.ConvTranspose2d(1, 1, 3, nn.OutputPadding(1)) },
		"at most half":                           func() { nn.MaxPool2d(2, nn.Padding(2)) },
		"5 features, and it is Float32[2 3 4 4]": func() { nn.Linear(5, 1).Forward(x) },
		"batch × 2 channels × 2 spatial axes":    func() { nn.Conv2d(2, 1, 3).Forward(x) },
		"is too small for Conv2d(3, 1, 5":        func() { nn.Conv2d(3, 1, 5, nn.Stride(2)).Forward(x) },
		"is too small for AvgPool2d(5)":          func() { nn.AvgPool2d(5).Forward(x) },
		"not defined on Complex64":               func() { nn.ReLU().Forward(x.Mul(1i)) },
		"bring it back with GPU()":               func() { nn.Conv2d(3, 1, 3).Forward(x.CPU()) },
		"the tensor is nil":                      func() { linear.Forward(nil) },
		"must have one shape":                    func() { nn.MSE(x, x.Sum(0)) },
		"has no gradient":                        func() { nn.NewParam(x.To(tensor.Int32)) },
		"cannot become":                          func() { linear.Bias.Set(x) },
		"the parameter is empty":                 func() { new(nn.Param).Value() },
		"has no parameters":                      func() { nn.SGD(nn.Func(linear.Forward), 0.1) },
		"learning rate must be finite":           func() { nn.Adam(linear, -1) },
		"Betas must be below 1":                  func() { nn.Adam(linear, 1, nn.Betas(0.9, 1)) },
		"two parameters are named":               func() { nn.Params(struct{ w, W *nn.Param }{linear.Weight, linear.Bias}) },
		"needs a new optimiser":                  func() { optimizer.Step(func() T { return nn.Linear(4, 4).Forward(x).Sum() }) },
		"passes through Detach or Item":          func() { optimizer.Step(func() T { return linear.Forward(x).Detach().Sum() }) },
		"cannot become Complex64[4]":             func() { linear.Bias.Set(tensor.Complex64.Ones(4)) },
		"at most 1 spatial axis":                 func() { nn.BatchNorm1d(3).Forward(x) },
		"too large for any memory":               func() { nn.Conv3d(2, 1, 1, nn.Padding(1<<24), nn.NoBias()).Forward(x) },
		"nn.To: a step cannot set":               func() { optimizer.Step(func() T { nn.To(linear, tensor.Float64); return x }) },
		"inside another":                         func() { optimizer.Step(func() T { return optimizer.Step(func() T { return x }) }) },
		"cannot set a parameter that it trains":  func() { optimizer.Step(func() T { linear.Bias.Set(tensor.Ones(4)); return x }) },
	} {
		wantMisuse(t, text, f)
	}
}

func TestAFieldTakesOnlyAParameterOfItsShape(t *testing.T) {
	x := tensor.Ones(2, 4, 4, 4)
	linear, conv, batch, group := nn.Linear(4, 4), nn.Conv2d(4, 4, 3, nn.Groups(2)), nn.BatchNorm2d(4), nn.GroupNorm(2, 4)
	for layer, fields := range map[nn.Layer][]**nn.Param{
		linear: {&linear.Weight, &linear.Bias}, conv: {&conv.Weight, &conv.Bias}, group: {&group.Weight, &group.Bias},
		batch: {&batch.Weight, &batch.Bias, &batch.RunningMean, &batch.RunningVar},
	} {
		for _, field := range fields {
			right := *field
			shape := right.Value().Shape()
			for _, wrong := range [][]int{shape[1:], append([]int{1}, shape[1:]...), append(shape, 3)} {
				*field = nn.NewParam(tensor.Ones(wrong...))
				wantMisuse(t, "must have the shape", func() { layer.Forward(x) })
			}
			*field = right
		}
	}
	for _, literal := range []nn.Layer{&nn.LinearLayer{}, &nn.ConvLayer{Weight: conv.Weight}, &nn.BatchNormLayer{}, &nn.GroupNormLayer{}} {
		wantMisuse(t, "make it with", func() { literal.Forward(x) })
	}

	conv.Weight, conv.Bias = nn.NewBuffer(tensor.Int32.Ones(4, 2, 3, 3)), nil
	if got := conv.Forward(x.To(tensor.Int32)).Float64s(); slices.Min(got) != 18 || slices.Max(got) != 18 {
		t.Errorf("sums of 18 whole ones gave %v", got)
	}
}

func TestInterpolationSpreadsANaNOnlyToItsNeighbours(t *testing.T) {
	x := tensor.FromSlice([]float64{0, 4, math.NaN(), 8, 12}, 1, 1, 5)
	if got := fmt.Sprint(nn.Upsample(2, nn.Bilinear()).Forward(x).Float64s()); got != "[0 1 3 NaN NaN NaN NaN 9 11 12]" {
		t.Errorf("got %s", got)
	}
}
