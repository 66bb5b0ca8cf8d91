package tensor

// SampleOption changes GridSample, AffineGrid or ResizeWith. It is a Sampling or, for GridSample, a PadMode.
type SampleOption interface{ applyToSampling(*sampleSettings) }

// Sampling is an option that says how to read between pixels. Without one, interpolation is linear and pixels are areas.
type Sampling uint8

// The ways of sampling.
const (
	Nearest      Sampling = iota + 1 // take the nearest pixel, and keep the type
	AlignCorners                     // an axis ends at the centres of its outer pixels, and not at their edges
	Antialias                        // when shrinking, widen the interpolation so that every pixel counts
)

type sampleSettings struct {
	nearest, alignCorners, antialias bool
	padding                          PadMode
	invalid                          bool
}

func (o Sampling) applyToSampling(s *sampleSettings) {
	switch o {
	case Nearest:
		s.nearest = true
	case AlignCorners:
		s.alignCorners = true
	case Antialias:
		s.antialias = true
	default:
		s.invalid = true
	}
}

func (m PadMode) applyToSampling(s *sampleSettings) { s.padding = m }

func checkedSampling(name string, options []SampleOption) (s sampleSettings) {
	for _, option := range options {
		if option == nil {
			panic(misuse(name, "an option is nil"))
		}
		option.applyToSampling(&s)
	}
	if s.invalid {
		panic(misuse(name, "a Sampling must be Nearest, AlignCorners or Antialias"))
	}
	return s
}
