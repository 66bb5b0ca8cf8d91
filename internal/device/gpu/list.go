package gpu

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

// CUDAVersion is the newest major version of CUDA that the driver runs.
func (b *Backend) CUDAVersion() int { return b.driver.Major }

// Monitored reports whether NVML knows the GPU.
func (b *Backend) Monitored() bool { return b.monitor != nil }
