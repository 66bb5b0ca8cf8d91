package nn

import (
	"fmt"
	"slices"
	"strings"
)

// Option is a setting of a layer or an optimiser. Each of those says which it takes.
type Option struct {
	name    string
	lengths []int
	numbers []float64
}

// Stride is the distance between windows: one number, or one for each axis.
func Stride(n ...int) Option { return Option{name: "Stride", lengths: slices.Clone(n)} }

// Padding is how much is added at both ends of the input: one number, or one for each axis.
func Padding(n ...int) Option { return Option{name: "Padding", lengths: slices.Clone(n)} }

// Dilation is the distance between a kernel's taps: one number, or one for each axis.
func Dilation(n ...int) Option { return Option{name: "Dilation", lengths: slices.Clone(n)} }

// OutputPadding lengthens a transposed convolution's result at its end: one number, or one for each axis.
func OutputPadding(n ...int) Option { return Option{name: "OutputPadding", lengths: slices.Clone(n)} }

// Groups splits the channels into n groups that are convolved apart.
func Groups(n int) Option { return Option{name: "Groups", lengths: []int{n}} }

// NoBias leaves out a layer's bias.
func NoBias() Option { return Option{name: "NoBias"} }

// Bilinear makes Upsample interpolate along every spatial axis, as PyTorch does without align_corners.
func Bilinear() Option { return Option{name: "Bilinear"} }

// Momentum is the share of its velocity that SGD keeps, or the share of a batch in running statistics.
func Momentum(m float64) Option { return Option{name: "Momentum", numbers: []float64{m}} }

// WeightDecay pulls parameters towards zero.
func WeightDecay(rate float64) Option { return Option{name: "WeightDecay", numbers: []float64{rate}} }

// Betas are the shares that Adam keeps of its averages of the gradient and of its square.
func Betas(first, second float64) Option {
	return Option{name: "Betas", numbers: []float64{first, second}}
}

// Eps keeps Adam and the normalisations from dividing by zero.
func Eps(eps float64) Option { return Option{name: "Eps", numbers: []float64{eps}} }

// Affine says whether a normalisation has a weight and a bias.
func Affine(affine bool) Option {
	if affine {
		return Option{name: "Affine", lengths: []int{1}}
	}
	return Option{name: "Affine", lengths: []int{0}}
}

func (o Option) isOn() bool { return slices.Equal(o.lengths, []int{1}) }

// ClipNorm scales the gradients of a step down together, if their joint Euclidean norm is above a limit.
func ClipNorm(limit float64) Option { return Option{name: "ClipNorm", numbers: []float64{limit}} }

// ClipValue holds each element of a gradient, or each part of a complex one, between −limit and limit. It comes before ClipNorm.
func ClipValue(limit float64) Option { return Option{name: "ClipValue", numbers: []float64{limit}} }

// MaxIter is the most iterations in a step of L-BFGS.
func MaxIter(n int) Option { return Option{name: "MaxIter", numbers: []float64{float64(n)}} }

// HistorySize is how many iterations L-BFGS remembers. Each takes twice the parameters' memory.
func HistorySize(n int) Option { return Option{name: "HistorySize", numbers: []float64{float64(n)}} }

// String gives the call that made the option.
func (o Option) String() string {
	if o.name == "Affine" {
		return fmt.Sprintf("Affine(%v)", o.isOn())
	}
	var args []string
	for _, n := range o.lengths {
		args = append(args, fmt.Sprint(n))
	}
	for _, x := range o.numbers {
		args = append(args, fmt.Sprint(x))
	}
	return o.name + "(" + strings.Join(args, ", ") + ")"
}

// settings are the options of one call.
type settings struct {
	op      string
	options []Option
}

func settingsFor(op string, options []Option, allowed ...string) settings {
	for i, o := range options {
		switch {
		case !slices.Contains(allowed, o.name):
			panic(misuse(op, "%v does not apply; the options are %s", o, strings.Join(allowed, ", ")))
		case slices.ContainsFunc(options[:i], func(other Option) bool { return other.name == o.name }):
			panic(misuse(op, "%s is given twice", o.name))
		case slices.ContainsFunc(o.numbers, func(x float64) bool { return !isSetting(x) }):
			panic(misuse(op, "%v must be finite and not negative", o))
		}
	}
	return settings{op, slices.Clone(options)}
}

func (s settings) find(name string) (Option, bool) {
	if i := slices.IndexFunc(s.options, func(o Option) bool { return o.name == name }); i >= 0 {
		return s.options[i], true
	}
	return Option{}, false
}

func (s settings) has(name string) bool {
	_, has := s.find(name)
	return has
}

func (s settings) numbers(name string, usual ...float64) []float64 {
	if o, has := s.find(name); has {
		return o.numbers
	}
	return usual
}

// count gives a whole number of an optimiser's, whose options are all kept as floats.
func (s settings) count(name string, most int) int {
	n := s.numbers(name)[0]
	if !(n >= 1 && n <= float64(most)) || n != float64(int(n)) {
		panic(misuse(s.op, "%s must be a whole number from 1 to %d, not %v", name, most, n))
	}
	return int(n)
}

// lengths gives an option's number for each axis.
func (s settings) lengths(name string, axes, least int, usual ...int) []int {
	if o, has := s.find(name); has {
		usual = o.lengths
	}
	return s.perAxis(name, usual, axes, least)
}

func (s settings) kernel(kernel any, axes int) []int {
	switch k := kernel.(type) {
	case int:
		return s.perAxis("the kernel", []int{k}, axes, 1)
	case []int:
		return s.perAxis("the kernel", k, axes, 1)
	}
	panic(misuse(s.op, "the kernel's size must be an int or an []int, not %T", kernel))
}

// longest keeps products of lengths from overflowing.
const longest = 1 << 24

func (s settings) perAxis(what string, lengths []int, axes, least int) []int {
	if len(lengths) != 1 && len(lengths) != axes {
		panic(misuse(s.op, "%s takes one number or %d, not %v", what, axes, lengths))
	}
	if slices.Min(lengths) < least || slices.Max(lengths) > longest {
		panic(misuse(s.op, "%s must be from %d to %d, not %v", what, least, longest, lengths))
	}
	return slices.Repeat(lengths, axes/len(lengths))
}
