package engine

import (
	"errors"
	"maps"
	"time"
)

// maxSamples is more than a plot has pixels across.
const maxSamples = 2048

// Profile is the main device's allocated bytes over some time.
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
func StartProfile() (stop func() *Profile, err error) {
	mu.Lock()
	defer mu.Unlock()
	d, err := deviceFor(false)
	if err != nil {
		return nil, err
	}
	if d.profile != nil {
		return nil, errors.New("a profile is being taken already")
	}
	p := &Profile{start: time.Now()}
	d.profile = p
	p.record(d)
	return func() *Profile {
		mu.Lock()
		defer mu.Unlock()
		d.profile = nil
		p.Samples = append(p.Samples, Sample{time.Since(p.start), d.level().bytes})
		return p
	}, nil
}

func (p *Profile) record(d *device) {
	now := Sample{time.Since(p.start), d.level().bytes}
	if now.Bytes > p.Peak.Bytes {
		p.Peak, p.AtPeak = now, maps.Clone(d.byOrigin)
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
