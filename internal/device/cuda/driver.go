package cuda

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"unsafe"

	"github.com/google/uuid"
	"golang.org/x/sys/unix"

	"gokernel/internal/libpath"
	"gokernel/internal/memory/nvml"
)

var (
	// ErrNoDevice means that there is no NVIDIA GPU, or that all of them are hidden.
	ErrNoDevice = errors.New("no NVIDIA GPU was found")
	// ErrOutOfMemory means that the driver or a library could not get device memory.
	ErrOutOfMemory = errors.New("out of device memory")
	// ErrTaken means that the GPU admits one process at a time, and has one.
	ErrTaken = errors.New("the GPU is in exclusive mode and another process has it, or it is unavailable (CUDA error 46)")
	// ErrBroken is wrapped by the errors after which the driver refuses all work, even in a new context.
	ErrBroken = errors.New("this process cannot use the GPU again, so restart the kernel")

	errStub = errors.New("the libcuda.so.1 that was loaded is the toolkit's stub, not the driver. Take the stubs folder out of LD_LIBRARY_PATH")
)

// Values from cuda.h.
const (
	errorOutOfMemory = 2
	errorStubLibrary = 34
	errorUnavailable = 46
	errorNoDevice    = 100
	errorNewerPTX    = 222
	errorTimeout     = 702

	attributeMultiprocessors = 16
	attributeMajor           = 75
	attributeMinor           = 76
)

// stickyErrors are those of which cuda.h says that the process must be relaunched.
var stickyErrors = []int32{700, errorTimeout, 710, 714, 715, 716, 717, 718, 719}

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
	d.lib, err = open(libpath.Driver("libcuda.so.1"), d.describe)
	if err != nil {
		if !hasCard() {
			return nil, ErrNoDevice
		}
		return nil, fmt.Errorf("%w. Install the NVIDIA driver's libraries or, in a container, start it with --gpus all", err)
	}
	switch err := d.lib.call("cuInit", 0); {
	case errors.Is(err, ErrNoDevice), errors.Is(err, errStub) && !hasCard():
		return nil, ErrNoDevice
	case errors.Is(err, errStub):
		return nil, errStub
	case err != nil:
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

// hasCard tells without CUDA whether there is an NVIDIA GPU. Under WSL only NVML knows.
func hasCard() bool {
	nodes, _ := filepath.Glob("/dev/nvidia[0-9]*")
	return len(nodes) > 0 || nvml.Count() > 0
}

func (d *Driver) describe(status int32) error {
	switch status {
	case errorOutOfMemory:
		return ErrOutOfMemory
	case errorNoDevice:
		return ErrNoDevice
	case errorStubLibrary:
		return errStub
	case errorUnavailable:
		return ErrTaken
	}
	plain := *d.lib
	plain.describe = func(int32) error { return errors.ErrUnsupported }
	var text *byte
	if plain.call("cuGetErrorString", uintptr(status), uintptr(unsafe.Pointer(&text))) != nil {
		return fmt.Errorf("CUDA error %d", status)
	}
	err := fmt.Errorf("%s (CUDA error %d)", unix.BytePtrToString(text), status)
	switch {
	case status == errorNewerPTX:
		return fmt.Errorf("%w: the driver is older than NVRTC, so update it, or unset %s", err, ptxVariable)
	case status == errorTimeout:
		return fmt.Errorf("%w, as happens after a few seconds on a GPU that drives a display; %w", err, ErrBroken)
	case slices.Contains(stickyErrors, status):
		return fmt.Errorf("%w; %w", err, ErrBroken)
	}
	return err
}

// Device is one GPU.
type Device struct {
	Name            string
	UUID            string
	BusID           string // as nvidia-smi shows it, whose numbers may differ from CUDA's
	Memory          int64
	Multiprocessors int
	Target          Target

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
	device.UUID = id.String()
	device.BusID = device.busID()
	device.Multiprocessors = int(multiprocessors)
	if err != nil {
		return nil, err
	}
	device.Target, err = newTarget(d.Major, int(10*major+minor))
	return device, err
}

// busID gives "" if the driver does not tell.
func (d *Device) busID() string {
	var id [32]byte
	_ = d.driver.lib.call("cuDeviceGetPCIBusId", uintptr(unsafe.Pointer(&id)), uintptr(len(id)), d.handle)
	return unix.ByteSliceToString(id[:])
}
