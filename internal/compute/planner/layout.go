package planner

import (
	"math"
	"slices"
	"time"

	"gokernel/internal/device"
	"gokernel/internal/device/fused"
)

// A Layout is a plan for particular sizes, ready to run. It never changes, and goroutines may share it.
type Layout struct {
	Steps []Step
	Slots []Slot
	// NoReturn is the first step that writes over a Restorable value, or len(Steps). Until then the flush can be abandoned.
	NoReturn int
	// Price is about how long all the steps take.
	Price time.Duration
	// DeviceBytes is about what its slots reserve on the main device.
	DeviceBytes int64
	// Spared says that some Restorable value is left alone for longer than it is read, which may take more memory.
	Spared bool
	Options
}

// A Step is one kernel or call.
type Step struct {
	device.Step
	Spec    device.Spec
	Result  int   // the value that is its first output
	Covers  []int // all the values that it computes
	Buffers []int // the slots of its inputs, then of its outputs
	Inputs  int   // how many of those are inputs
	Work    int   // the slot of its work area, or None

	price      time.Duration
	params     []fused.Scalar
	parameters []parameter // those of params that each launch replaces
}

// Options are the ways to make do with less memory.
type Options struct {
	// MaxWork bounds the work area of a Shrinkable call.
	MaxWork int64
	// Reckless writes over Restorable values as early as it can.
	Reckless bool
}

// Usual are the options while there is room.
var Usual = Options{MaxWork: math.MaxInt64}

// Devices stands for the devices that a graph's values are on.
type Devices interface {
	// Expect tells of a kernel that is about to be prepared, so that several can compile at once.
	Expect(result int, kernel device.Kernel)
	// Prepare readies the step that gives a value.
	Prepare(result int, spec device.Spec) (device.Step, error)
	// Rates are those of a value's device.
	Rates(value int) device.Rates
}

func (p *plan) lay(g *Graph, sizes *sizeTable, devices Devices, options Options) (*Layout, error) {
	l := &Layout{Options: options}
	for i := range p.steps {
		s := p.steps[i].sized(g, sizes, options)
		if kernel, ok := s.Spec.(device.Kernel); ok && len(p.steps) > 1 {
			devices.Expect(s.Result, kernel)
		}
		l.Steps = append(l.Steps, s)
	}
	for i := range l.Steps {
		s := &l.Steps[i]
		var err error
		if s.Step, err = devices.Prepare(s.Result, s.Spec); err != nil {
			return nil, err
		}
		s.price = devices.Rates(s.Result).Time(s.Spec.Cost())
		l.Price += s.price
	}
	p.assignSlots(l, g, l.firstOverwrite(g, devices))
	return l, nil
}

func (s *plannedStep) sized(g *Graph, sizes *sizeTable, options Options) Step {
	step := Step{Result: s.outputs[0], Covers: s.covers, Inputs: len(s.inputs), Work: None}
	switch {
	case s.kernel != nil:
		kernel := device.Kernel{Kernel: s.kernel.sized(g, sizes)}
		for _, input := range s.inputs {
			kernel.Lengths = append(kernel.Lengths, g.Nodes[input].Len())
		}
		for i, output := range s.outputs {
			kernel.Outputs[i].Length = g.Nodes[output].Len()
		}
		step.Spec, step.params, step.parameters = kernel, kernel.Params, s.kernel.parameters
	case s.patch != None:
		step.Spec = patchSpec(g, s.patch)
		step.params, step.parameters = make([]fused.Scalar, 1), []parameter{{kind: cornerParameter, of: s.patch}}
	default:
		call := g.Nodes[step.Result].Recipe.(Call).Spec
		if shrinkable, ok := call.(device.Shrinkable); ok {
			call = shrinkable.WithMaxWork(options.MaxWork)
		}
		step.Spec = call
	}
	return step
}

func (f *kernelForm) sized(g *Graph, sizes *sizeTable) *fused.Kernel {
	k := f.Kernel
	k.Rows, k.Params, k.Outputs = 1, slices.Clone(k.Params), slices.Clone(k.Outputs)
	if f.signal != None {
		k.Lines = Transform{Axis: f.axis}.lines(g.Nodes[f.signal].Shape)
	}
	if f.rows != None {
		k.Rows = g.Nodes[f.rows].Len()
	}
	k.Columns = g.Nodes[f.grid].Len() / k.Rows
	if shape := g.Nodes[f.grid].Shape; len(shape) > 0 {
		k.Width = shape[len(shape)-1]
	}
	for i := range g.Nodes {
		k.Extent = max(k.Extent, g.Nodes[i].Len())
	}
	for _, p := range f.parameters {
		switch p.kind {
		case sizeParameter:
			k.Params[p.slot] = fused.Int(int64(sizes.values[p.of]))
		case offsetParameter:
			view, input := g.view(p.of)
			k.Params[p.slot] = fused.Int(int64(view.phase(p.axis, input)))
		}
	}
	return &k
}

// Params appends the parameters for a launch of the step, on a graph that has the layout.
func (s *Step) Params(to []fused.Scalar, g *Graph) []fused.Scalar {
	start := len(to)
	to = append(to, s.params...)
	for _, p := range s.parameters {
		switch param := &to[start+p.slot]; p.kind {
		case scalarParameter:
			*param = g.Nodes[p.of].Recipe.(Constant).Value
		case offsetParameter:
			view, input := g.view(p.of)
			*param = fused.Int(int64(view.Axes[p.axis].offset(input[p.axis])))
		case cornerParameter:
			*param = fused.Int(int64(patchBox(g, p.of).Start))
		}
	}
	return to
}

// view gives the recipe of a value that is a View, and the shape of its input.
func (g *Graph) view(value int) (View, []int) {
	n := &g.Nodes[value]
	return n.Recipe.(View), g.Nodes[n.Inputs[0]].Shape
}

// Remaining is the price of the steps from one on.
func (l *Layout) Remaining(step int) (price time.Duration) {
	for i := range l.Steps[step:] {
		price += l.Steps[step+i].price
	}
	return price
}

// Frugal gives the options that need the next less memory than the layout's. It reports false if there are none.
func (l *Layout) Frugal() (Options, bool) {
	if l.Spared {
		return Options{MaxWork: l.MaxWork, Reckless: true}, true
	}
	var largest int64
	for _, s := range l.Steps {
		// A work area beyond the bound is as small as it gets.
		if _, ok := s.Spec.(device.Shrinkable); ok && s.WorkBytes <= l.MaxWork {
			largest = max(largest, s.WorkBytes)
		}
	}
	return Options{MaxWork: largest / 2, Reckless: l.Reckless}, largest > 0
}
