package cuda

import (
	"errors"
	"fmt"
	"unsafe"
)

var cufft = &component{
	name: "cuFFT", purpose: "Fourier transforms",
	files: map[int]string{13: "libcufft.so.12", 12: "libcufft.so.11"},
	conda: "libcufft", wheel: "nvidia-cufft",
	versionGetter: "cufftGetProperty", blackwellFrom: version{11, 3, 3},
	dependencies: []string{"../../nvjitlink/lib/libnvJitLink.so.%d"}, // in CUDA 12's wheels
}

// FFTType is one of cuFFT's transforms.
type FFTType struct {
	code uintptr
	exec string
}

// The transforms, named as in cufft.h: R and C are single precision, D and Z double.
var (
	C2C = FFTType{0x29, "cufftExecC2C"}
	R2C = FFTType{0x2a, "cufftExecR2C"}
	C2R = FFTType{0x2c, "cufftExecC2R"}
	Z2Z = FFTType{0x69, "cufftExecZ2Z"}
	D2Z = FFTType{0x6a, "cufftExecD2Z"}
	Z2D = FFTType{0x6c, "cufftExecZ2D"}
)

// FFTLibrary is cuFFT.
type FFTLibrary struct{ lib *library }

// LoadFFT finds a cuFFT that suits the target.
func LoadFFT(t Target) (*FFTLibrary, error) {
	const allocFailed = 2
	lib, err := cufft.load(t, func(status int32) error {
		if status == allocFailed {
			return ErrOutOfMemory
		}
		return fmt.Errorf("cuFFT error %d", status)
	})
	if err != nil {
		return nil, err
	}
	return &FFTLibrary{lib}, nil
}

// FFTPlan is a plan without a work area of its own.
type FFTPlan struct {
	WorkBytes int64

	lib    *library
	handle int32

	setWorkArea, exec quickCall
}

// Plan plans a batch of transforms of contiguous arrays.
func (f *FFTLibrary) Plan(kind FFTType, lengths []int, batch int) (*FFTPlan, error) {
	p := &FFTPlan{lib: f.lib, setWorkArea: f.lib.quick("cufftSetWorkArea"), exec: f.lib.quick(kind.exec)}
	if err := f.lib.call("cufftCreate", uintptr(unsafe.Pointer(&p.handle))); err != nil {
		return nil, err
	}
	err := f.lib.call("cufftSetAutoAllocation", uintptr(p.handle), 0)
	if err == nil {
		const packed, stride, distance = 0, 1, 0
		err = f.lib.call("cufftMakePlanMany64", uintptr(p.handle), uintptr(len(lengths)), uintptr(unsafe.Pointer(&lengths[0])),
			packed, stride, distance, packed, stride, distance, kind.code, uintptr(batch), uintptr(unsafe.Pointer(&p.WorkBytes)))
	}
	if err != nil {
		return nil, errors.Join(err, p.Destroy())
	}
	return p, nil
}

// Execute queues the transform. Only the complex-to-complex ones read inverse.
func (p *FFTPlan) Execute(dst, src, work uintptr, inverse bool) error {
	if work != 0 {
		if err := p.setWorkArea.call(uintptr(p.handle), work); err != nil {
			return err
		}
	}
	sign := -1
	if inverse {
		sign = 1
	}
	return p.exec.call(uintptr(p.handle), src, dst, uintptr(sign))
}

// Destroy frees a plan that no queued work uses.
func (p *FFTPlan) Destroy() error { return p.lib.call("cufftDestroy", uintptr(p.handle)) }
