// Package nvml reads a GPU's memory figures as nvidia-smi does, without a CUDA context.
package nvml

import (
	"fmt"
	"math"
	"os"
	"unsafe"
)

// Device is a GPU as NVML sees it.
type Device struct{ handle uintptr }

// Count is the number of GPUs, which is 0 without NVML.
func Count() int {
	var count uint32
	_ = call("nvmlDeviceGetCount_v2", uintptr(unsafe.Pointer(&count)))
	return int(count)
}

// Find looks a GPU or a MIG instance up by its bare UUID, since NVML and CUDA may number the devices differently.
func Find(uuid string) (d *Device, err error) {
	d = &Device{}
	for _, kind := range []string{"GPU-", "MIG-"} {
		name := []byte(kind + uuid + "\x00")
		err = call("nvmlDeviceGetHandleByUUID", uintptr(unsafe.Pointer(&name[0])), uintptr(unsafe.Pointer(&d.handle)))
		if err == nil {
			return d, nil
		}
	}
	return nil, fmt.Errorf("finding %s in NVML: %w", uuid, err)
}

// Reading is a device's memory at one moment, in bytes.
type Reading struct {
	Free, Used int64
	// Process is what this process holds, if it is Listed.
	Process int64
	Listed  bool
	// Others are the bytes of the other processes, by id. They are 0 where the driver does not tell.
	Others map[int]int64
}

// Read takes a reading.
func (d *Device) Read() (Reading, error) {
	memory := memoryInfo{version: uint32(unsafe.Sizeof(memoryInfo{})) | 2<<24}
	if err := call("nvmlDeviceGetMemoryInfo_v2", d.handle, uintptr(unsafe.Pointer(&memory))); err != nil {
		return Reading{}, fmt.Errorf("reading memory from NVML: %w", err)
	}
	reading := Reading{Free: int64(memory.free), Used: int64(memory.used), Others: map[int]int64{}}
	reading.add(d.processes("nvmlDeviceGetComputeRunningProcesses"))
	return reading, nil
}

// AddGraphics adds to a reading the processes that only draw, such as a desktop.
func (d *Device) AddGraphics(r *Reading) {
	r.add(d.processes("nvmlDeviceGetGraphicsRunningProcesses"))
}

func (r *Reading) add(processes []processInfo) {
	const notAvailable = math.MaxUint64
	for _, p := range processes {
		id, bytes, known := int(p.id), int64(p.bytes), p.bytes != notAvailable
		switch {
		case id != os.Getpid():
			r.Others[id] = max(bytes, r.Others[id], 0)
		case known:
			r.Process, r.Listed = bytes, true
		}
	}
}

// SharesIDs reports whether this process is outside any container that numbers processes anew. NVML may give the machine's ids.
func SharesIDs() bool {
	const first = "pid:[4026531836]" // Linux gives its first namespace a fixed number
	namespace, _ := os.Readlink("/proc/self/ns/pid")
	return namespace == first
}

// GrowthSince is how much more this process holds than at an earlier reading. Where the process is
// not listed it is the whole device's growth, which other processes can disturb.
func (r Reading) GrowthSince(before Reading) int64 {
	if r.Listed {
		return r.Process - before.Process
	}
	return r.Used - before.Used
}
