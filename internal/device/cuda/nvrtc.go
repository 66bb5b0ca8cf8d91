package cuda

import (
	"errors"
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"
)

var nvrtc = component{
	name: "NVRTC", purpose: "tensor operations",
	files: map[int]string{13: "libnvrtc.so.13", 12: "libnvrtc.so.12"},
	conda: "cuda-nvrtc", wheel: "nvidia-cuda-nvrtc",
	companion: "libnvrtc-builtins.so.*",
}

// Compiler is NVRTC. It needs neither a context nor a GPU.
type Compiler struct {
	lib     *library
	options []string
}

// LoadCompiler finds an NVRTC for the given CUDA major version or an earlier one.
func LoadCompiler(major int) (*Compiler, error) {
	lib, err := nvrtc.load(major, func(status int32) error { return fmt.Errorf("NVRTC error %d", status) })
	if err != nil {
		return nil, err
	}
	var found, minor int32
	if err := lib.call("nvrtcVersion", uintptr(unsafe.Pointer(&found)), uintptr(unsafe.Pointer(&minor))); err != nil {
		return nil, err
	}
	c := &Compiler{lib: lib, options: []string{"--std=c++17", "--device-as-default-execution-space"}}
	if found >= 13 {
		// Leaving out textures and the runtime's API saves a fifth of the time. NVRTC's own cache would
		// repeat ours, and wait for the driver to start.
		c.options = append(c.options, "--minimal", "--no-cache")
	}
	return c, nil
}

// Compile turns CUDA source into machine code for an architecture such as "sm_90".
func (c *Compiler) Compile(source, architecture string) (image []byte, err error) {
	defer keepSignalHandlers()()
	var program uintptr
	err = c.lib.call("nvrtcCreateProgram", uintptr(unsafe.Pointer(&program)),
		uintptr(unsafe.Pointer(cString(source))), uintptr(unsafe.Pointer(cString("kernel.cu"))), 0, 0, 0)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, c.lib.call("nvrtcDestroyProgram", uintptr(unsafe.Pointer(&program)))) }()

	options := []*byte{cString("--gpu-architecture=" + architecture)}
	for _, option := range c.options {
		options = append(options, cString(option))
	}
	if err := c.lib.call("nvrtcCompileProgram", program, uintptr(len(options)), uintptr(unsafe.Pointer(&options[0]))); err != nil {
		log, _ := c.fetch("nvrtcGetProgramLog", program)
		return nil, fmt.Errorf("compiling for %s: %w\n%s", architecture, err, unix.ByteSliceToString(log))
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
