package memory

import (
	"errors"
	"time"
)

// maxSamples is more than a plot has pixels across.
const maxSamples = 2048

// Profile is a heap's allocated bytes over some time.
type Profile struct {
	// Samples are in order. Where there would be too many, each is the highest of an interval.
	Samples []Sample
	Peak    Sample
	AtPeak  map[Origin]int64 // the peak's bytes, by the line that made them

	start    time.Time
	interval time.Duration
}

// Sample is what was allocated at some time since a profile began.
type Sample struct {
	Time  time.Duration
	Bytes int64
}

// StartProfile records every change to what is allocated, until stop is called.
func (h *Heap) StartProfile() (stop func() *Profile, err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.profile != nil {
		return nil, errors.New("a profile is being taken already")
	}
	p := &Profile{start: time.Now()}
	h.profile = p
	p.record(h)
	return func() *Profile {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.profile = nil
		p.Samples = append(p.Samples, Sample{time.Since(p.start), h.Stats().Allocated})
		return p
	}, nil
}

func (p *Profile) record(h *Heap) {
	now := Sample{time.Since(p.start), h.Stats().Allocated}
	if now.Bytes > p.Peak.Bytes {
		p.Peak, p.AtPeak = now, h.origins()
	}
	p.add(now)
	for len(p.Samples) > maxSamples {
		dense := p.Samples
		p.Samples, p.interval = nil, max(2*p.interval, now.Time/(maxSamples/2))
		for _, sample := range dense {
			p.add(sample)
		}
	}
}

func (p *Profile) add(sample Sample) {
	if last := len(p.Samples) - 1; last > 0 && sample.Time-p.Samples[last].Time < p.interval {
		p.Samples[last].Bytes = max(p.Samples[last].Bytes, sample.Bytes)
		return
	}
	p.Samples = append(p.Samples, sample)
}
