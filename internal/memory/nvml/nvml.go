// Package nvml reads a GPU's memory figures as nvidia-smi does, without a CUDA context.
package nvml

import (
	"fmt"
	"math"
	"os"

	"github.com/NVIDIA/go-nvml/pkg/nvml"
)

// Device is a GPU as NVML sees it.
type Device struct{ handle nvml.Device }

// Find looks a GPU up by UUID, since NVML and CUDA may number the devices differently.
func Find(uuid string) (*Device, error) {
	if status := nvml.Init(); status != nvml.SUCCESS {
		return nil, fmt.Errorf("starting NVML: %w", status)
	}
	handle, status := nvml.DeviceGetHandleByUUID(uuid)
	if status != nvml.SUCCESS {
		return nil, fmt.Errorf("finding %s in NVML: %w", uuid, status)
	}
	return &Device{handle}, nil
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
	memory, status := d.handle.GetMemoryInfo_v2()
	if status != nvml.SUCCESS {
		return Reading{}, fmt.Errorf("reading memory from NVML: %w", status)
	}
	reading := Reading{Free: int64(memory.Free), Used: int64(memory.Used), Others: map[int]int64{}}
	processes, _ := d.handle.GetComputeRunningProcesses() // where they are hidden, ours is not listed
	reading.add(processes)
	return reading, nil
}

// AddGraphics adds to a reading the processes that only draw, such as a desktop.
func (d *Device) AddGraphics(r *Reading) {
	processes, _ := d.handle.GetGraphicsRunningProcesses() // many cards have none to list
	r.add(processes)
}

func (r *Reading) add(processes []nvml.ProcessInfo) {
	const notAvailable = math.MaxUint64
	for _, p := range processes {
		id, bytes, known := int(p.Pid), int64(p.UsedGpuMemory), p.UsedGpuMemory != notAvailable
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
