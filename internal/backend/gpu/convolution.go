package gpu

import (
	"gokernel/internal/alloc"
	"gokernel/internal/backend"
	"gokernel/internal/cuda"
)

// maxConvolutions is three plans for each layer of a large network, and keeps a sweep over sizes from piling plans up.
const maxConvolutions = 512

// A convolver is what cuDNN keeps in a context.
type convolver struct {
	dnnHandle    *cuda.DNN
	convolutions map[convolutionKey]*convolution
}

type convolutionKey struct {
	backend.Convolution
	maxWork int64
}

type convolution struct {
	*cuda.ConvolutionPlan
	warm bool
}

// Convolve plans a convolution.
func (b *Backend) Convolve(spec backend.Convolution, maxWork int64) (backend.Step, error) {
	key := convolutionKey{spec, maxWork}
	c, err := b.convolutionFor(key)
	if err != nil {
		return backend.Step{}, err
	}
	workBytes := c.WorkBytes
	traffic := (spec.Elements(backend.ConvInput) + spec.Elements(backend.ConvOutput)) * spec.Type.Size()
	// A convolution comes nearer than other steps to a GPU's best rate, so each multiplication and its addition count once.
	flops := spec.Elements(backend.ConvFilter) * spec.Batch * spec.Result().Volume() * spec.Type.Size() / 4
	return backend.Step{WorkBytes: workBytes, Run: func(buffers []alloc.Address, work alloc.Address) error {
		c, err := b.convolutionFor(key) // again, since newer plans may have displaced it
		if err != nil {
			return err
		}
		if c.WorkBytes > workBytes {
			return alloc.ErrExhausted // cuDNN had no room to make the same plan
		}
		input, filter, output := spec.Arrange(buffers)
		return b.enqueue(&c.warm, traffic, flops, func() error { return c.Execute(input, filter, output, work) })
	}}, nil
}

func (b *Backend) convolutionFor(key convolutionKey) (c *convolution, err error) {
	if b.session != nil && b.convolutions[key] != nil {
		return b.convolutions[key], nil
	}
	if b.dnn == nil {
		if b.dnn, err = cuda.LoadDNN(b.driver.Major); err != nil {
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
			c.ConvolutionPlan, err = b.dnnHandle.Plan(key.Convolution, key.maxWork)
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
