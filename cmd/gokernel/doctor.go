package main

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"syscall"

	"gokernel/internal/compute/engine"
	"gokernel/internal/device/cuda"
	"gokernel/internal/device/gpu"
	"gokernel/internal/units"
	"gokernel/kernelspec"
	"gokernel/nn"
	"gokernel/tensor"
)

// doctor reports what the kernel would find. Having no GPU is not an error.
func doctor(args []string) error {
	var here bool
	if err := parse(args, func(flags *flag.FlagSet) { flags.BoolVar(&here, "here", false, "") }); err != nil {
		return err
	}
	var c checkup
	if !here {
		if err := printVersion(nil); err != nil {
			return err
		}
		if err := c.enterKernelEnvironment(); err != nil {
			return err
		}
	}
	c.gpus()
	if !c.lacksOthers {
		c.computation()
	}
	if c.faults > 0 {
		return errors.New("some checks failed")
	}
	return nil
}

type checkup struct {
	faults      int
	lacking     []string // optional libraries
	lacksOthers bool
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

// enterKernelEnvironment starts the doctor again with the variables of the installed kernel.json, if there is one.
// Setting them here would not do, since the dynamic loader reads its own at the start.
func (c *checkup) enterKernelEnvironment() error {
	installed, found := kernelspec.Find()
	if !found {
		c.note("kernel", "is not installed; run gokernel install")
		return nil
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	c.note("kernel", "%s", installed.Binary)
	if !sameContent(self, installed.Binary) {
		c.note("", "is another build, which may choose differently; run gokernel install to replace it")
	}
	if len(installed.Env) == 0 {
		return nil
	}
	for name, value := range installed.Env {
		if err := os.Setenv(name, value); err != nil {
			return err
		}
	}
	command, err := os.ReadFile("/proc/self/cmdline") // unlike os.Args, it is right under an explicit ld.so too
	if err != nil {
		return err
	}
	return syscall.Exec(self, strings.Split(string(command)+"--here", "\x00"), os.Environ())
}

func sameContent(a, b string) bool {
	first, _ := os.ReadFile(a)
	second, err := os.ReadFile(b)
	return err == nil && bytes.Equal(first, second)
}

func (c *checkup) gpus() {
	gpus, err := gpu.List()
	if errors.Is(err, cuda.ErrNoDevice) {
		c.note("driver", "%v, so tensors run on the CPU.\nIf there is one, install NVIDIA's driver (525 or later) and check CUDA_VISIBLE_DEVICES.", err)
		return
	} else if err != nil {
		c.fault("driver", err)
		c.lacksOthers = true
		return
	}
	c.note("driver", "runs CUDA %d", gpus[0].Target().Major)
	chosen, _ := engine.Current().Describe() // the computation reports a failure
	target := gpus[0].Target()
	for _, b := range gpus {
		if b.Name() == chosen.Device {
			target = b.Target()
		}
		usage := b.Usage()
		c.note(b.Name(), "%s (sm_%d) at %s, %s free of %s",
			b.Traits().Model, b.Target().Capability, b.BusID(), units.Format(usage.Free), units.Format(usage.Total))
		if !b.Monitored() {
			c.note("NVML", "does not know %s, so %%memstat will show less. It comes with the driver, as libnvidia-ml.so.1.", b.Name())
		}
	}
	c.libraries(target)
}

func (c *checkup) libraries(target cuda.Target) {
	survey := cuda.NewSurvey(target)
	for _, found := range survey.Findings {
		switch {
		case found.Predates:
			c.note(found.Name, "%s, %s\nis older than the card, so it may be slow or fail", found.Version, found.Path)
		case found.Err == nil:
			c.note(found.Name, "%s, %s", found.Version, found.Path)
		case found.Optional:
			c.lacking = append(c.lacking, found.Name)
			c.note(found.Name, "%v", found.Err)
		default:
			c.lacksOthers = true
			c.fault(found.Name, found.Err)
		}
	}
	compiler, err := cuda.LoadCompiler(target)
	if err == nil {
		c.note("kernels", "are compiled for %s", compiler.Architecture)
	} else if !c.lacksOthers {
		c.fault("kernels", err)
	}
	if survey.Advice != "" {
		c.note("to do", "%s", survey.Advice)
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
	if !slices.Contains(c.lacking, "cuDNN") {
		c.convolution()
	}
	if !slices.Contains(c.lacking, "cuSOLVER") {
		c.factorisation()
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

func (c *checkup) factorisation() {
	if got := tensor.Eye(8).Mul(9).Cholesky().Max().Item(); math.Abs(got-3) > 1e-3 {
		panic(fmt.Sprintf("a Cholesky factor that is 3 came out as %v", got))
	}
	c.note("test", "so did a factorisation")
}
