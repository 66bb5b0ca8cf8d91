package nn

import (
	"fmt"
	"go/token"
	"reflect"
	"slices"
	"strconv"
	"weak"

	"gokernel/internal/compute/cast"
	"gokernel/internal/compute/engine"
	"gokernel/internal/memory"
	"gokernel/internal/stored"
	"gokernel/tensor"
)

// These structs are a stored format: see package stored. An empty Name or Constructor stands for a literal.
type (
	paramForm struct {
		Value  *tensor.Tensor
		Buffer bool
	}
	optionForm struct {
		Name   string
		Ints   []int
		Floats []float64
	}
	// A callForm stands for Constructor(Ints..., Floats..., Kernel, Options...), with Kernel only if it was an []int.
	callForm struct {
		Constructor string
		Ints        []int
		Floats      []float64
		Kernel      []int
		Options     []optionForm
	}
	layerForm struct {
		Call         callForm
		Weight, Bias *Param
	}
	batchNormForm struct {
		Call                                  callForm
		Weight, Bias, RunningMean, RunningVar *Param
	}
	optimizerForm struct {
		Constructor string
		LR          float64
		Options     []optionForm
		States      []stateForm
		Dropouts    []*dropout
	}
	stateForm struct {
		Param *Param
		Steps int
		// Average is that of the gradient, or SGD's velocity.
		Average, SquareAverage *tensor.Tensor
		// History has the moves of L-BFGS, each followed by its change of the gradient.
		History []*tensor.Tensor
		// LRScale holds only if Scaled is true. Otherwise it is 1.
		Scaled  bool
		LRScale float64
	}
)

func init() {
	register("Param", saveParam, func(p *Param, f paramForm) {
		engine.Tag(memory.Parameter, cast.Value(f.Value))
		p.value, p.buffer = f.Value, f.Buffer
	})
	register("Option", (*Option).form, func(o *Option, f optionForm) { *o = f.option() })
	register("Optimizer", saveOptimizer, loadOptimizer)
	register("fixed", func(l *fixed) callForm { return l.call.form() }, remake[fixed])
	register("LinearLayer", func(l *LinearLayer) layerForm { return layerForm{l.call.form(), l.Weight, l.Bias} },
		func(l *LinearLayer, f layerForm) {
			remake(l, f.Call)
			l.Weight, l.Bias = f.Weight, f.Bias
		})
	register("ConvLayer", func(l *ConvLayer) layerForm { return layerForm{l.call.form(), l.Weight, l.Bias} },
		func(l *ConvLayer, f layerForm) {
			remake(l, f.Call)
			l.Weight, l.Bias = f.Weight, f.Bias
		})
	register("GroupNormLayer", func(l *GroupNormLayer) layerForm { return layerForm{l.call.form(), l.Weight, l.Bias} },
		func(l *GroupNormLayer, f layerForm) {
			remake(l, f.Call)
			l.Weight, l.Bias = f.Weight, f.Bias
		})
	register("NormLayer", func(l *NormLayer) layerForm { return layerForm{l.call.form(), l.Weight, l.Bias} },
		func(l *NormLayer, f layerForm) {
			remake(l, f.Call)
			l.Weight, l.Bias = f.Weight, f.Bias
		})
	register("dropout", func(l *dropout) callForm { return l.call.form() }, remake[dropout])
	register("BatchNormLayer", func(l *BatchNormLayer) batchNormForm {
		return batchNormForm{l.call.form(), l.Weight, l.Bias, l.RunningMean, l.RunningVar}
	}, func(l *BatchNormLayer, f batchNormForm) {
		remake(l, f.Call)
		l.Weight, l.Bias, l.RunningMean, l.RunningVar = f.Weight, f.Bias, f.RunningMean, f.RunningVar
	})

	stored.RegisterSetting("gokernel/nn.AllowTF32", stored.Setting{
		Get: func() string { return strconv.FormatBool(tf32().Load()) },
		Parse: func(text string) (func(), error) {
			allow, err := strconv.ParseBool(text)
			return func() { AllowTF32(allow) }, err
		},
	})
}

// register lets load refuse a form by panicking, as the constructors that it calls do.
func register[T, S any](name string, save func(*T) S, load func(*T, S)) {
	stored.Register("gokernel/nn."+name, save, func(value *T, form S) error {
		return misuseIn(func() { load(value, form) })
	})
}

func saveParam(p *Param) paramForm {
	mu.Lock()
	defer mu.Unlock()
	return paramForm{p.value, p.buffer}
}

func (o *Option) form() optionForm {
	return optionForm{o.name, slices.Clone(o.lengths), slices.Clone(o.numbers)}
}

func (f optionForm) option() Option {
	o := Option{f.Name, slices.Clone(f.Ints), slices.Clone(f.Floats)}
	if count, known := optionNumbers[o.name]; len(o.numbers) != count || !known && o.name != "" {
		panic(misuse("Option", "there is no option %v", o))
	}
	return o
}

// optionNumbers says how many floats each option has. Constructors check the ints.
var optionNumbers = map[string]int{
	"Stride": 0, "Padding": 0, "Dilation": 0, "OutputPadding": 0, "Groups": 0, "NoBias": 0, "Bilinear": 0, "Affine": 0,
	"Momentum": 1, "WeightDecay": 1, "Eps": 1, "Betas": 2, "ClipNorm": 1, "ClipValue": 1, "MaxIter": 1, "HistorySize": 1,
}

func formsOf(options []Option) (forms []optionForm) {
	for _, o := range options {
		forms = append(forms, o.form())
	}
	return forms
}

func optionsOf(forms []optionForm) (options []Option) {
	for _, f := range forms {
		options = append(options, f.option())
	}
	return options
}

func (c *call) form() callForm {
	if c == nil {
		return callForm{}
	}
	return callForm{c.op, slices.Clone(c.ints), slices.Clone(c.floats), slices.Clone(c.kernel), formsOf(c.options)}
}

// remake repeats the call that made a layer, but makes no parameters.
func remake[T any](layer *T, f callForm) {
	if f.Constructor == "" && token.IsExported(reflect.TypeFor[T]().Name()) { // only those can be written as literals
		return
	}
	c := &call{settings{f.Constructor, optionsOf(f.Options)}, f.Ints, f.Floats, f.Kernel}
	made, ok := any(c.repeat()).(*T)
	if !ok || any(made).(fmt.Stringer).String() != c.String() {
		panic(misuse(c.op, "%v does not make a %T", c, layer))
	}
	*layer = *made
}

// repeat gives nil for an unknown constructor.
func (c *call) repeat() Layer {
	args := append(c.args(), nil, nil, nil) // the constructor refuses one that is missing, or remake does
	n := append(slices.Clone(c.ints), 0, 0)
	if _, is := convKinds[c.op]; is {
		return bareConv(c.op, n[0], n[1], args[2], c.options)
	}
	if _, is := batchNormInputs[c.op]; is {
		return bareBatchNorm(c.op, n[0], c.options)
	}
	if _, is := instanceNormAxes[c.op]; is {
		return bareInstanceNorm(c.op, n[0], c.options)
	}
	if construct := poolings[c.op]; construct != nil {
		return construct(args[0], c.options...)
	}
	if construct := plainLayers[c.op]; construct != nil {
		return construct()
	}
	switch c.op {
	case "Linear":
		return bareLinear(n[0], n[1], c.options)
	case "GroupNorm":
		return bareGroupNorm(n[0], n[1], c.options)
	case "LayerNorm":
		return bareLayerNorm(args[0], c.options)
	case "PixelShuffle":
		return PixelShuffle(n[0])
	case "PixelUnshuffle":
		return PixelUnshuffle(n[0])
	case "Dropout":
		share, _ := args[0].(float64)
		return bareDropout(share)
	case "Upsample":
		return Upsample(n[0], c.options...)
	case "Softmax":
		return Softmax(n[0])
	case "LeakyReLU":
		slope, _ := args[0].(float64)
		return LeakyReLU(slope)
	}
	return nil
}

var (
	poolings = map[string]func(any, ...Option) Layer{
		"MaxPool2d": MaxPool2d, "MaxPool3d": MaxPool3d, "AvgPool2d": AvgPool2d, "AvgPool3d": AvgPool3d,
	}
	plainLayers = map[string]func() Layer{
		"ReLU": ReLU, "ELU": ELU, "GELU": GELU, "SiLU": SiLU, "Sigmoid": Sigmoid, "Tanh": Tanh, "Softplus": Softplus, "Flatten": Flatten,
	}
)

// saveOptimizer leaves out the parameters that are gone.
func saveOptimizer(o *Optimizer) optimizerForm {
	mu.Lock()
	defer mu.Unlock()
	f := optimizerForm{Constructor: o.settings.op, LR: o.LR, Options: formsOf(o.settings.options)}
	for _, s := range o.states {
		if p := s.param.Value(); p != nil {
			f.States = append(f.States, o.formOf(s, p))
		}
	}
	for _, d := range o.dropouts {
		if d := d.Value(); d != nil {
			f.Dropouts = append(f.Dropouts, d)
		}
	}
	return f
}

func (r recipe) formOf(s state, p *Param) stateForm {
	f := stateForm{Param: p, Steps: s.steps, Scaled: s.rateScale != 1, LRScale: s.rateScale}
	if r.rule == nil {
		f.History = slices.Clone(s.averages[:r.averagesAfter(s.steps)])
		return f
	}
	var two [2]*tensor.Tensor
	copy(two[:], s.averages)
	f.Average, f.SquareAverage = two[0], two[1]
	return f
}

func (r recipe) stateOf(f stateForm) state {
	s := state{param: weak.Make(f.Param), steps: f.Steps, averages: make(averages, len(r.averageNames)), rateScale: 1}
	if f.Scaled {
		s.rateScale = f.LRScale
	}
	kept := averages{f.Average, f.SquareAverage}
	if r.rule == nil {
		kept = f.History
	}
	switch {
	case !r.allows(f.Steps), r.rule == nil && (len(kept) != 2*f.Steps || slices.Contains(kept, nil)):
		panic(misuse(r.settings.op, "a parameter cannot have taken %d steps", f.Steps))
	case !isSetting(s.rateScale):
		panic(misuse(r.settings.op, "a learning rate cannot have the scale %v", s.rateScale))
	}
	engine.Tag(memory.OptimiserState, cast.Values(kept...)...)
	copy(s.averages, kept)
	return s
}

func loadOptimizer(o *Optimizer, f optimizerForm) {
	if _, known := algorithms[f.Constructor]; known {
		o.recipe = newRecipe(f.Constructor, optionsOf(f.Options))
	} else if f.Constructor != "" {
		panic(misuse(f.Constructor, "there is no such optimiser"))
	}
	o.LR = f.LR
	for _, s := range f.States {
		o.states = append(o.states, o.stateOf(s))
	}
	for _, d := range f.Dropouts {
		o.dropouts = append(o.dropouts, weak.Make(d))
	}
}
