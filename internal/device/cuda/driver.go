package cuda

import (
	"errors"
	"fmt"
	"path/filepath"
	"unsafe"

	"github.com/google/uuid"
	"golang.org/x/sys/unix"
)

var (
	// ErrNoDevice means that there is no NVIDIA GPU, or that all of them are hidden.
	ErrNoDevice = errors.New("no NVIDIA GPU was found")
	// ErrOutOfMemory means that the driver or a library could not get device memory.
	ErrOutOfMemory = errors.New("out of device memory")
)

// Values from cuda.h.
const (
	errorOutOfMemory = 2
	errorStubLibrary = 34
	errorNoDevice    = 100

	attributeMultiprocessors = 16
	attributeMajor           = 75
	attributeMinor           = 76
)

// Driver is the initialised CUDA driver.
type Driver struct {
	lib *library
	// Major is the newest major version of CUDA that the driver runs.
	Major int
	// Devices is the number of visible GPUs, which is at least one.
	Devices int
}

// LoadDriver initialises the driver, which opens no context.
func LoadDriver() (*Driver, error) {
	d := &Driver{}
	var err error
	if d.lib, err = open("libcuda.so.1", d.describe); err != nil {
		if nodes, _ := filepath.Glob("/dev/nvidia[0-9]*"); len(nodes) == 0 {
			return nil, ErrNoDevice
		}
		return nil, fmt.Errorf("%w. Install the NVIDIA driver's libraries or, in a container, start it with --gpus all", err)
	}
	if err := d.lib.call("cuInit", 0); errors.Is(err, ErrNoDevice) {
		return nil, ErrNoDevice
	} else if err != nil {
		return nil, fmt.Errorf("%w. See whether nvidia-smi works; after a driver update the machine needs a reboot", err)
	}
	var version, count int32
	err = errors.Join(
		d.lib.call("cuDriverGetVersion", uintptr(unsafe.Pointer(&version))),
		d.lib.call("cuDeviceGetCount", uintptr(unsafe.Pointer(&count))),
	)
	if err != nil {
		return nil, err
	}
	if d.Devices = int(count); count == 0 {
		return nil, ErrNoDevice
	}
	if d.Major = int(version / 1000); d.Major < majorVersions[len(majorVersions)-1] {
		return nil, fmt.Errorf("the NVIDIA driver runs CUDA %d at most. Install driver 525 or later", d.Major)
	}
	return d, nil
}

func (d *Driver) describe(status int32) error {
	switch status {
	case errorOutOfMemory:
		return ErrOutOfMemory
	case errorNoDevice, errorStubLibrary:
		return ErrNoDevice
	}
	plain := *d.lib
	plain.describe = func(int32) error { return errors.ErrUnsupported }
	var text *byte
	if plain.call("cuGetErrorString", uintptr(status), uintptr(unsafe.Pointer(&text))) != nil {
		return fmt.Errorf("CUDA error %d", status)
	}
	return fmt.Errorf("%s (CUDA error %d)", unix.BytePtrToString(text), status)
}

// Device is one GPU.
type Device struct {
	Name            string
	UUID            string // as NVML writes it
	Memory          int64
	Architecture    string // such as "sm_90"
	Multiprocessors int

	driver *Driver
	handle uintptr
}

// Device describes the GPU with the given ordinal, as CUDA_VISIBLE_DEVICES numbers them.
func (d *Driver) Device(ordinal int) (*Device, error) {
	if ordinal >= d.Devices {
		return nil, fmt.Errorf("there is no cuda:%d; the last visible GPU is cuda:%d", ordinal, d.Devices-1)
	}
	var handle int32
	if err := d.lib.call("cuDeviceGet", uintptr(unsafe.Pointer(&handle)), uintptr(ordinal)); err != nil {
		return nil, err
	}
	device := &Device{driver: d, handle: uintptr(handle)}
	var name [256]byte
	var id uuid.UUID
	var major, minor, multiprocessors int32
	attribute := func(value *int32, which uintptr) error {
		return d.lib.call("cuDeviceGetAttribute", uintptr(unsafe.Pointer(value)), which, device.handle)
	}
	err := errors.Join(
		d.lib.call("cuDeviceGetName", uintptr(unsafe.Pointer(&name)), uintptr(len(name)), device.handle),
		d.lib.call("cuDeviceGetUuid_v2", uintptr(unsafe.Pointer(&id)), device.handle),
		d.lib.call("cuDeviceTotalMem_v2", uintptr(unsafe.Pointer(&device.Memory)), device.handle),
		attribute(&major, attributeMajor),
		attribute(&minor, attributeMinor),
		attribute(&multiprocessors, attributeMultiprocessors),
	)
	device.Name = unix.ByteSliceToString(name[:])
	device.UUID = "GPU-" + id.String()
	device.Architecture = fmt.Sprintf("sm_%d%d", major, minor)
	device.Multiprocessors = int(multiprocessors)
	return device, err
}
