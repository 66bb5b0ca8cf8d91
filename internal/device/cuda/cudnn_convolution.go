package cuda

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"gokernel/internal/device"
	"gokernel/internal/dtype"
)

// Values from cudnn_graph.h.
const (
	crossCorrelation = int32(1)

	heuristicsInstant  = int32(0)
	heuristicsFallback = int32(2)

	noteTensorCore  = int32(0)
	noteDownConvert = int32(1)
	mostNotes       = 16
)

var dnnTypes = map[dtype.DType]int32{dtype.Float32: 0, dtype.Float64: 1}

// operations has, for each unknown, the kind of descriptor and the names of its attributes.
var operations = [...]struct{ kind, alpha, beta, convolution, input, filter, output uintptr }{
	device.ConvOutput: {forwardDescriptor, 700, 701, 702, 704, 703, 705},
	device.ConvInput:  {backwardDataDescriptor, 706, 707, 708, 710, 709, 711},
	device.ConvFilter: {backwardFilterDescriptor, 712, 713, 714, 716, 715, 717},
}

// arrayIDs name the input, the filter and the output to cuDNN.
var arrayIDs = []int{'x', 'w', 'y'}

// ConvolutionAlignment is what the address of each array must be a multiple of. No method asks for more.
const ConvolutionAlignment = 32

// ConvolutionPlan is one method for one convolution.
type ConvolutionPlan struct {
	WorkBytes int64

	dnn         *DNN
	plan        descriptor
	problem, of *builder // the descriptors of the convolution, and of the plan itself
}

// Plan takes the first method in cuDNN's order of merit that has the precision asked for and needs
// at most maxWork bytes, or else the one that needs least. It times nothing, so the choice is repeatable.
// A plan that adds does so to the array that it computes.
func (d *DNN) Plan(spec device.Convolution, maxWork int64, adds bool) (*ConvolutionPlan, error) {
	defer keepSignalHandlers()() // some methods are compiled by NVRTC
	problem := &builder{lib: d.lib}
	graph := problem.build(graphDescriptor, set(graphHandle, d.handle), set(graphOperations, problem.operation(spec, adds)))
	var best *ConvolutionPlan
	var refusal error
	for _, mode := range []int32{heuristicsInstant, heuristicsFallback} {
		for _, config := range problem.configs(graph, mode) {
			p, err := d.planWith(config, spec)
			if err != nil {
				if !errors.Is(refusal, ErrOutOfMemory) {
					refusal = err
				}
				continue
			}
			if best == nil || p.WorkBytes < best.WorkBytes {
				best, p = p, best
			}
			if p != nil {
				p.of.destroy()
			}
			if best.problem = problem; best.WorkBytes <= maxWork {
				return best, nil
			}
		}
	}
	if best == nil {
		problem.destroy()
		return nil, fmt.Errorf("cuDNN has no method for this convolution: %w", cmp.Or(problem.err, refusal, errors.ErrUnsupported))
	}
	return best, nil
}

func (b *builder) operation(spec device.Convolution, adds bool) descriptor {
	flat := 0 // cuDNN has more methods for two dimensions
	if spec.Size[0] == 1 && spec.Kernel[0] == 1 && spec.Padding[0] == 0 {
		flat = 1
	}
	array := func(name uintptr, which device.Unknown) setting {
		shape := slices.Delete(spec.Shape(which), 2, 2+flat)
		return set(attribute{name, typeDescriptor}, b.tensor(arrayIDs[which], spec.Type, shape))
	}
	factor := func(name uintptr, value float64) setting {
		if spec.Type == dtype.Float32 {
			return set(attribute{name, typeFloat}, float32(value))
		}
		return set(attribute{name, typeDouble}, value)
	}
	convolution := b.build(convolutionDescriptor,
		set(convolutionType, dnnTypes[spec.Type]), set(convolutionMode, crossCorrelation), set(convolutionRank, len(spec.Size)-flat),
		set(convolutionPadBefore, spec.Padding[flat:]...), set(convolutionPadAfter, spec.Padding[flat:]...),
		set(convolutionDilations, spec.Dilation[flat:]...), set(convolutionStrides, spec.Stride[flat:]...))
	names, kept := operations[spec.Unknown], 0.0
	if adds {
		kept = 1
	}
	return b.build(names.kind,
		array(names.input, device.ConvInput), array(names.filter, device.ConvFilter), array(names.output, device.ConvOutput),
		set(attribute{names.convolution, typeDescriptor}, convolution), factor(names.alpha, 1), factor(names.beta, kept))
}

func (b *builder) tensor(id int, d dtype.DType, shape []int) descriptor {
	strides, stride := make([]int, len(shape)), 1
	for i, length := range slices.Backward(shape) {
		strides[i], stride = stride, stride*length
	}
	return b.build(tensorDescriptor, set(tensorType, dnnTypes[d]), set(tensorLengths, shape...), set(tensorStrides, strides...),
		set(tensorID, id), set(tensorAlignment, ConvolutionAlignment))
}

// configs lists the methods that a heuristic proposes, the most promising first.
func (b *builder) configs(graph descriptor, mode int32) []descriptor {
	heuristics := b.build(heuristicsDescriptor, set(heuristicsGraph, graph), set(heuristicsMode, mode))
	configs := make([]descriptor, get[descriptor](b, heuristics, heuristicsResults, nil))
	for i := range configs {
		configs[i] = b.create(configDescriptor)
	}
	found := get(b, heuristics, heuristicsResults, configs)
	if b.err != nil {
		return nil
	}
	return configs[:min(found, len(configs))]
}

var errImprecise = errors.New("the methods that it has are less precise than the type")

func (d *DNN) planWith(config descriptor, spec device.Convolution) (*ConvolutionPlan, error) {
	b := &builder{lib: d.lib}
	engine, notes := []descriptor{b.create(engineDescriptor)}, make([]int32, mostNotes)
	get(b, config, configEngine, engine)
	for _, note := range notes[:min(get(b, engine[0], engineNotes, notes), mostNotes)] {
		// Tensor cores keep all of a Float64, but take a Float32 as TF32.
		if note == noteDownConvert || note == noteTensorCore && spec.Type == dtype.Float32 && !spec.TF32 {
			b.err = errImprecise
		}
	}
	plan, work := b.build(planDescriptor, set(planHandle, d.handle), set(planConfig, config)), make([]int64, 1)
	if get(b, plan, planWorkBytes, work); b.err != nil {
		b.destroy()
		return nil, b.err
	}
	return &ConvolutionPlan{WorkBytes: work[0], dnn: d, plan: plan, of: b}, nil
}

// Execute queues the convolution.
func (p *ConvolutionPlan) Execute(input, filter, output, work uintptr) error {
	b := &builder{lib: p.dnn.lib}
	defer b.destroy()
	pack := b.build(packDescriptor, set(packAddresses, input, filter, output), set(packIDs, arrayIDs...), set(packWork, work))
	if b.err != nil {
		return b.err
	}
	return b.lib.call("cudnnBackendExecute", p.dnn.handle, uintptr(p.plan), uintptr(pack))
}

// Destroy frees a plan that no queued work uses.
func (p *ConvolutionPlan) Destroy() {
	p.of.destroy()
	p.problem.destroy()
}
