package main

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"gokernel/internal/compute/engine"
	"gokernel/internal/device/cuda"
	"gokernel/internal/device/gpu"
	"gokernel/internal/units"
	"gokernel/nn"
	"gokernel/tensor"
)

// doctor reports what the kernel would find. Having no GPU is not an error.
func doctor(args []string) error {
	if err := printVersion(args); err != nil {
		return err
	}
	var c checkup
	c.gpus()
	c.computation()
	if c.faults > 0 {
		return errors.New("some checks failed")
	}
	return nil
}

type checkup struct {
	faults     int
	lacksCuDNN bool
}

func (c *checkup) note(subject, format string, args ...any) {
	const width = 9
	text := strings.ReplaceAll(fmt.Sprintf(format, args...), "\n", "\n"+strings.Repeat(" ", width))
	fmt.Printf("%-*s%s\n", width, subject, text)
}

func (c *checkup) fault(subject string, err any) {
	c.faults++
	c.note(subject, "FAILED: %v", err)
}

func (c *checkup) gpus() {
	gpus, err := gpu.List()
	if errors.Is(err, cuda.ErrNoDevice) {
		c.note("driver", "%v, so tensors run on the CPU.\nIf there is one, install NVIDIA's driver (525 or later) and check CUDA_VISIBLE_DEVICES.", err)
		return
	} else if err != nil {
		c.fault("driver", err)
		return
	}
	c.note("driver", "runs CUDA %d", gpus[0].CUDAVersion())
	for _, b := range gpus {
		usage := b.Usage()
		c.note(b.Name(), "%s, %s free of %s", b.Traits().Model, units.Format(usage.Free), units.Format(usage.Total))
		if !b.Monitored() {
			c.note("NVML", "does not know %s, so %%memstat will show less. It comes with the driver, as libnvidia-ml.so.1.", b.Name())
		}
	}
	for _, found := range cuda.FindLibraries(gpus[0].CUDAVersion()) {
		switch {
		case found.Err == nil:
			c.note(found.Name, "%s", found.File)
		case found.Optional:
			c.lacksCuDNN = true
			c.note(found.Name, "%v", found.Err)
		default:
			c.fault(found.Name, found.Err)
		}
	}
}

// computation uses a fused kernel, an FFT and a matrix product, on the device that the kernel would choose.
func (c *checkup) computation() {
	defer func() {
		if failure := recover(); failure != nil {
			c.fault("test", failure)
		}
	}()
	x := tensor.Full(2, 8, 8).RFFT2().IRFFT2(8, 8)
	if got := x.MatMul(x).Mean().Item(); got != 32 {
		panic(fmt.Sprintf("a product that is 32 came out as %v", got))
	}
	report, _ := engine.Current().Describe() // cannot fail, since the device has just computed
	c.note("test", "a kernel, an FFT and a matrix product ran on %s", report.Device)
	if !c.lacksCuDNN {
		c.convolution()
	}
}

// convolution makes cuDNN load its other libraries. Finding the main one does not show that they work.
func (c *checkup) convolution() {
	layer := nn.Conv2d(1, 1, 3, nn.NoBias())
	layer.Weight.Set(tensor.Ones(1, 1, 3, 3))
	if got := layer.Forward(tensor.Ones(1, 1, 8, 8)).Mean().Item(); math.Abs(got-9) > 1e-3 {
		panic(fmt.Sprintf("a convolution that is 9 came out as %v", got))
	}
	c.note("test", "so did a convolution")
}
