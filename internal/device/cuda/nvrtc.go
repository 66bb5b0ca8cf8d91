package cuda

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

var nvrtc = &component{
	name: "NVRTC", purpose: "tensor operations",
	files: map[int]string{13: "libnvrtc.so.13", 12: "libnvrtc.so.12"},
	conda: "cuda-nvrtc", wheel: "nvidia-cuda-nvrtc",
	versionGetter: "nvrtcVersion", blackwellFrom: version{12, 8, 0},
	parts: []string{"libnvrtc-builtins.so.*"},
}

// Compiler is NVRTC, set up for one kind of card. It needs neither a context nor a GPU.
type Compiler struct {
	// Architecture is such as "sm_90" for machine code, or "compute_90" for PTX, which the driver finishes.
	Architecture string

	lib     *library
	options []string
}

// LoadCompiler finds an NVRTC that suits the target.
func LoadCompiler(t Target) (*Compiler, error) {
	lib, err := nvrtc.load(t, func(status int32) error { return fmt.Errorf("NVRTC error %d", status) })
	if err != nil {
		return nil, err
	}
	var major, minor int32
	if err := lib.call("nvrtcVersion", uintptr(unsafe.Pointer(&major)), uintptr(unsafe.Pointer(&minor))); err != nil {
		return nil, err
	}
	c := &Compiler{lib: lib, options: []string{"--std=c++17", "--device-as-default-execution-space"}}
	if major >= 13 {
		c.options = append(c.options, "--minimal") // leaving out textures and the runtime's API saves a fifth of the time
	}
	if major >= 13 || minor >= 9 {
		c.options = append(c.options, "--no-cache") // NVRTC's own would repeat ours, and wait for the driver to start
	}
	known, err := c.capabilities()
	if err != nil {
		return nil, err
	}
	c.Architecture, err = t.architecture(known)
	if err != nil {
		return nil, fmt.Errorf("NVRTC %d.%d %w", major, minor, err)
	}
	return c, nil
}

// capabilities lists those that this NVRTC compiles for, in ascending order.
func (c *Compiler) capabilities() ([]int32, error) {
	var count int32
	if err := c.lib.call("nvrtcGetNumSupportedArchs", uintptr(unsafe.Pointer(&count))); err != nil {
		return nil, err
	}
	known := make([]int32, count)
	return known, c.lib.call("nvrtcGetSupportedArchs", uintptr(unsafe.Pointer(unsafe.SliceData(known))))
}

// architecture chooses machine code if the compiler knows the card, and otherwise PTX for the latest earlier one.
func (t Target) architecture(known []int32) (string, error) {
	if t.PTX == 0 && slices.Contains(known, int32(t.Capability)) {
		return fmt.Sprint("sm_", t.Capability), nil
	}
	highest := min(cmp.Or(t.PTX, t.Capability), t.Capability)
	for _, capability := range slices.Backward(known) {
		if int(capability) <= highest {
			return fmt.Sprint("compute_", capability), nil
		}
	}
	return "", fmt.Errorf("compiles for nothing as old as compute_%d", highest)
}

// Compile turns CUDA source into an image for Context.LoadModule.
func (c *Compiler) Compile(source string) (image []byte, err error) {
	defer keepSignalHandlers()()
	var program uintptr
	err = c.lib.call("nvrtcCreateProgram", uintptr(unsafe.Pointer(&program)),
		uintptr(unsafe.Pointer(cString(source))), uintptr(unsafe.Pointer(cString("kernel.cu"))), 0, 0, 0)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, c.lib.call("nvrtcDestroyProgram", uintptr(unsafe.Pointer(&program)))) }()

	options := []*byte{cString("--gpu-architecture=" + c.Architecture)}
	for _, option := range c.options {
		options = append(options, cString(option))
	}
	if err := c.lib.call("nvrtcCompileProgram", program, uintptr(len(options)), uintptr(unsafe.Pointer(&options[0]))); err != nil {
		log, _ := c.fetch("nvrtcGetProgramLog", program)
		return nil, fmt.Errorf("compiling for %s: %w\n%s", c.Architecture, err, unix.ByteSliceToString(log))
	}
	if strings.HasPrefix(c.Architecture, "compute_") {
		return c.fetch("nvrtcGetPTX", program) // with the NUL that the driver needs
	}
	return c.fetch("nvrtcGetCUBIN", program)
}

// fetch calls a getter after the one that gives the size.
func (c *Compiler) fetch(getter string, program uintptr) ([]byte, error) {
	var size uintptr
	if err := c.lib.call(getter+"Size", program, uintptr(unsafe.Pointer(&size))); err != nil {
		return nil, err
	}
	data := make([]byte, size)
	return data, c.lib.call(getter, program, uintptr(unsafe.Pointer(unsafe.SliceData(data))))
}
