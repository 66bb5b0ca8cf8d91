package raw_test

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"gokernel/internal/files/filetest"
	"gokernel/internal/files/format"
	"gokernel/internal/files/raw"
)

// A meter counts what is read, and whether a read went back.
type meter struct {
	*bytes.Reader
	bytes, reads int
	end          int64
	wentBack     bool
}

func (m *meter) ReadAt(b []byte, offset int64) (int, error) {
	m.bytes, m.reads, m.wentBack, m.end = m.bytes+len(b), m.reads+1, m.wentBack || offset < m.end, offset+int64(len(b))
	return m.Reader.ReadAt(b, offset)
}

func TestAPartHasTheElementsThatItsStridesName(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	file := make([]byte, 8<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(file) // it never fails
	elements := []raw.Element{{Kind: 'u', Size: 1}, {Kind: 'i', Size: 1}, {Kind: 'u', Size: 2}, {Kind: 'u', Size: 4}, {Kind: 'f', Size: 8}, {Kind: 'c', Size: 16}}
	shapes := [][]int{{}, {1}, {70000}, {3, 1, 4}, {5, 6, 7, 2}, {3, 40000}, {30000, 3}, {9, 700, 9}}
	for trial := range 400 {
		e, shape := elements[random.IntN(len(elements))], shapes[trial%len(shapes)]
		s := raw.Dense{Element: e, Convert: raw.Conversions[e], Shape: shape, BigEndian: random.IntN(2) == 0, ColumnMajor: random.IntN(2) == 0}.Strided()
		dense := random.IntN(4) > 0
		for axis := 0; !dense && axis < len(shape); axis++ {
			s.Strides[axis] = random.IntN(4) // repeats and overlaps, as in a PyTorch view
		}
		part := filetest.RandomPart(random, shape)
		var want []byte
		filetest.EachOffset(part, s.Strides, func(offset int) { want = append(want, file[offset*e.Size:][:e.Size]...) })
		if s.BigEndian {
			e.SwapBytes(want)
		}
		converted := raw.Aligned(len(want) / e.Size * s.Convert.To.Size())
		filetest.Must(t, s.Convert.Apply(converted, want))

		got, m := raw.Aligned(len(converted)), &meter{Reader: bytes.NewReader(file)}
		filetest.Must(t, s.ReadPart(got, m, part))
		if !slices.Equal(got, converted) || dense && m.wentBack {
			t.Fatalf("%v of %v with strides %v in %v is wrong, or went back (%v)", part, shape, s.Strides, e, m.wentBack)
		}
	}
}

func TestAPartReadsLittleElse(t *testing.T) {
	e := raw.Element{Kind: 'u', Size: 1}
	s := raw.Dense{Element: e, Convert: raw.Conversions[e], Shape: []int{8, 100, 10000}}.Strided()
	file := make([]byte, 8e6)
	for _, c := range []struct {
		part         []format.Span
		bytes, reads int
	}{
		{[]format.Span{span(3, 1, 1), span(0, 100, 1), span(0, 10000, 1)}, 1e6, 4},
		{[]format.Span{span(3, 1, 1), span(0, 100, 1), span(0, 5000, 2)}, 1e6, 4},
		{[]format.Span{span(0, 8, 1), span(10, 5, 1), span(20, 30, 1)}, 1200, 40},
	} {
		m := &meter{Reader: bytes.NewReader(file)}
		filetest.Must(t, s.ReadPart(make([]byte, c.part[0].Count*c.part[1].Count*c.part[2].Count), m, c.part))
		if m.bytes > c.bytes || m.reads > c.reads {
			t.Errorf("%v took %d bytes in %d reads, want at most %d in %d", c.part, m.bytes, m.reads, c.bytes, c.reads)
		}
	}
	err := s.ReadPart(make([]byte, 1), bytes.NewReader(nil), []format.Span{span(0, 1, 1), span(0, 1, 1), span(0, 1, 1)})
	filetest.WantError(t, err, "truncated")
}

func span(start, count, step int) format.Span {
	return format.Span{Start: start, Count: count, Step: step}
}
