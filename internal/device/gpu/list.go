package gpu

import (
	"fmt"
	"strings"

	"gokernel/internal/device/cuda"
)

// List returns a back end for each visible GPU, and opens none. It returns cuda.ErrNoDevice if there is none.
func List() (backends []*Backend, err error) {
	for ordinal := 0; ; ordinal++ {
		b, err := New(ordinal)
		if err != nil {
			return nil, err
		}
		if backends = append(backends, b); len(backends) == b.driver.Devices {
			return backends, nil
		}
	}
}

// alternatives says which other GPUs no process computes on.
func (b *Backend) alternatives() string {
	var free []string
	all, _ := List() // if that fails, none is known to be free
	for _, other := range all {
		if reading, ok := other.read(); ok && len(reading.Others) == 0 && other.ordinal != b.ordinal {
			free = append(free, other.Name())
		}
	}
	if len(free) == 0 {
		return "No other visible GPU is known to be free; nvidia-smi shows who has them"
	}
	return fmt.Sprintf("Free now: %s. Run %%device %s, or set GOKERNEL_DEVICE", strings.Join(free, ", "), free[0])
}

// Target is what the GPU's libraries are chosen for.
func (b *Backend) Target() cuda.Target { return b.device.Target }

// BusID is the GPU's address on the PCI bus, by which it can be found in nvidia-smi.
func (b *Backend) BusID() string { return b.device.BusID }

// Monitored reports whether NVML knows the GPU.
func (b *Backend) Monitored() bool { return b.monitor != nil }
