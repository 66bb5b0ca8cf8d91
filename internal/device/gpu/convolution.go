package gpu

import (
	"context"
	"math"

	"gokernel/internal/device"
	"gokernel/internal/device/cuda"
	"gokernel/internal/memory/alloc"
)

// maxConvolutions is three plans for each layer of a large network, and keeps a sweep over sizes from piling plans up.
const maxConvolutions = 512

// A convolver is what cuDNN keeps in a context.
type convolver struct {
	dnnHandle    *cuda.DNN
	convolutions map[convolutionKey]*convolution
}

type convolutionKey struct {
	device.Convolution
	adds bool // to what is there
}

type convolution struct {
	*cuda.ConvolutionPlan
	warm bool
}

// Convolve plans a convolution, in parts of the batch if it is large.
func (b *Backend) Convolve(spec device.Convolution) (step device.Step, err error) {
	var parts []convolutionKey
	for first, most := 0, samplesAtOnce(spec); first < spec.Batch; first += most {
		part := convolutionKey{spec, spec.Unknown == device.ConvFilter && first > 0}
		part.Batch = min(most, spec.Batch-first)
		c, err := b.convolutionFor(part)
		if err != nil {
			return step, err
		}
		parts, step.WorkBytes = append(parts, part), max(step.WorkBytes, c.WorkBytes)
	}
	step.Run = func(_ context.Context, l *device.Launch) error {
		input, filter, output := spec.Arrange(l.Buffers)
		for _, part := range parts {
			c, err := b.convolutionFor(part) // again, since newer plans may have displaced it
			if err != nil {
				return err
			}
			if c.WorkBytes > step.WorkBytes {
				return alloc.ErrExhausted // cuDNN had no room to make the same plan
			}
			size := spec.Type.Size()
			inputBytes, outputBytes := part.Elements(device.ConvInput)*size, part.Elements(device.ConvOutput)*size
			if err := b.enqueue(&c.warm, part.Cost(), func() error { return c.Execute(input, filter, output, l.Work) }); err != nil {
				return err
			}
			input, output = input+alloc.Address(inputBytes), output+alloc.Address(outputBytes)
		}
		return nil
	}
	return step, nil
}

// samplesAtOnce keeps arrays within 32-bit indices where it can, as PyTorch does: early releases of cuDNN 9 have no others.
func samplesAtOnce(spec device.Convolution) int {
	input, output := spec.Elements(device.ConvInput)/spec.Batch, spec.Elements(device.ConvOutput)/spec.Batch
	aligned := func(elements int) bool { return elements*spec.Type.Size()%cuda.ConvolutionAlignment == 0 }
	for n := math.MaxInt32 / max(input, output); 0 < n && n < spec.Batch; n-- {
		if aligned(n*input) && aligned(n*output) {
			return n
		}
	}
	return spec.Batch
}

func (b *Backend) convolutionFor(key convolutionKey) (c *convolution, err error) {
	if b.session != nil && b.convolutions[key] != nil {
		return b.convolutions[key], nil
	}
	if b.dnn == nil {
		if b.dnn, err = cuda.LoadDNN(b.device.Target); err != nil {
			return nil, err
		}
	}
	c = &convolution{}
	err = b.do(func() error {
		if len(b.convolutions) >= maxConvolutions {
			if err := b.dropConvolver(); err != nil {
				return err
			}
		}
		return b.measure(&b.libraryBytes, func() (err error) {
			if b.dnnHandle == nil {
				if b.dnnHandle, err = b.dnn.NewHandle(); err != nil {
					return err
				}
				b.convolutions = map[convolutionKey]*convolution{}
			}
			c.ConvolutionPlan, err = b.dnnHandle.Plan(key.Convolution, key.MaxWork, key.adds)
			return err
		})
	})
	if err != nil {
		return nil, err
	}
	b.convolutions[key] = c
	return c, nil
}

func (b *Backend) dropConvolver() error {
	dropped := b.convolver
	if dropped.dnnHandle == nil {
		return nil
	}
	b.convolver = convolver{}
	if err := b.context.Synchronize(); err != nil {
		return err
	}
	return b.measure(&b.libraryBytes, func() error {
		for _, c := range dropped.convolutions {
			c.Destroy()
		}
		return dropped.dnnHandle.Destroy()
	})
}
