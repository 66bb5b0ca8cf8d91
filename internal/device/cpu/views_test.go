package cpu_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"gokernel/tensor"
)

// A model is a tensor of three axes, and the elements that it should have.
type model struct {
	*tensor.Tensor
	shape    [3]int
	elements []float64
	history  string
}

// become takes a view whose elements come from where source says, or are zero if that is outside an axis.
func (m *model) become(view *tensor.Tensor, name string, source func(at [3]int) [3]int) {
	shape, elements := [3]int(view.Shape()), make([]float64, view.Size())
	for i := range elements {
		at := source([3]int{i / shape[2] / shape[1], i / shape[2] % shape[1], i % shape[2]})
		if min(at[0], at[1], at[2]) >= 0 && at[0] < m.shape[0] && at[1] < m.shape[1] && at[2] < m.shape[2] {
			elements[i] = m.elements[(at[0]*m.shape[1]+at[1])*m.shape[2]+at[2]]
		}
	}
	*m = model{view, shape, elements, fmt.Sprint(m.history, " ", name, shape)}
}

func (m *model) rearrange(random *rand.Rand) {
	axis := random.IntN(3)
	n := m.shape[axis]
	k, step := random.IntN(n), 1+random.IntN(3)
	along := func(view *tensor.Tensor, name string, source func(int) int) {
		m.become(view, fmt.Sprint(name, axis, k), func(at [3]int) [3]int {
			at[axis] = source(at[axis])
			return at
		})
	}
	slice := func(index tensor.Index) *tensor.Tensor {
		return m.Slice(append(slices.Repeat([]tensor.Index{tensor.All}, axis), index)...)
	}
	switch random.IntN(9) {
	case 0:
		along(m.Roll(k, axis), "roll", func(i int) int { return (i + n - k) % n })
	case 1:
		along(m.Flip(axis), "flip", func(i int) int { return n - 1 - i })
	case 2:
		along(slice(tensor.From(k/2).Step(step)), "slice", func(i int) int { return k/2 + i*step })
	case 3:
		along(m.PadAxis(axis, k, step, tensor.PadZero), "zeros", func(i int) int { return i - k })
	case 4:
		along(m.PadAxis(axis, k, step, tensor.PadReplicate), "edge", func(i int) int { return min(max(i-k, 0), n-1) })
	case 5:
		along(m.PadAxis(axis, k/2, k/3, tensor.PadReflect), "reflect", func(i int) int { return min(max(i-k/2, k/2-i), 2*n-2-i+k/2) })
	case 6:
		along(slice(tensor.Span(k, k+1)).Broadcast(m.shape[:]...), "broadcast", func(int) int { return k })
	case 7:
		m.become(m.Transpose(axis, (axis+1)%3), "transpose", func(at [3]int) [3]int {
			at[axis], at[(axis+1)%3] = at[(axis+1)%3], at[axis]
			return at
		})
	default:
		m.shape[axis], m.shape[(axis+1)%3] = m.shape[(axis+1)%3], m.shape[axis]
		m.Tensor, m.history = m.Reshape(m.shape[:]...), fmt.Sprint(m.history, " reshape", m.shape)
	}
}

// The axes are both shorter and longer than a run may be, and the arrays have many blocks and tasks.
func TestChainsOfViewsAndTheirSums(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 10))
	for trial := range 400 {
		m := model{shape: [3]int{1 + random.IntN(5), 1 + random.IntN(40), 1 + random.IntN(150)}}
		random.Shuffle(3, func(i, j int) { m.shape[i], m.shape[j] = m.shape[j], m.shape[i] })
		for i := range m.shape[0] * m.shape[1] * m.shape[2] {
			m.elements = append(m.elements, float64(1+i%127))
		}
		tensor.Scope(func() *tensor.Tensor {
			d := []tensor.DType{tensor.Float32, tensor.Float64, tensor.Uint8, tensor.Complex128}[trial%4]
			m.Tensor, m.history = tensor.FromSlice(m.elements, m.shape[:]...).To(d).CPU().GPU(), fmt.Sprint(d, m.shape)
			for range 1 + random.IntN(4) {
				m.rearrange(random)
			}
			axis := random.IntN(3)
			inner, sums := []int{m.shape[1] * m.shape[2], m.shape[2], 1}[axis], make([]float64, len(m.elements)/m.shape[axis])
			for i, x := range m.elements {
				sums[i/inner/m.shape[axis]*inner+i%inner] += x
			}
			if !slices.Equal(m.Sum(axis).Real().Float64s(), sums) || !slices.Equal(m.Real().Float64s(), m.elements) {
				t.Errorf("%s is wrong, or its sum over axis %d", m.history, axis)
			}
			return nil
		})
	}
}

// A kernel that reads a transposed array goes by tiles, and these sizes leave parts of them.
func TestTransposedArraysOfManyTiles(t *testing.T) {
	random := rand.New(rand.NewPCG(11, 12))
	for trial, shape := range slices.Repeat([][3]int{{1, 64, 128}, {1, 129, 70}, {3, 65, 67}, {70, 5, 33}, {1, 8200, 17}}, 6) {
		m := model{shape: shape}
		for i := range shape[0] * shape[1] * shape[2] {
			m.elements = append(m.elements, float64(i%251))
		}
		tensor.Scope(func() *tensor.Tensor {
			d := []tensor.DType{tensor.Float32, tensor.Float64, tensor.Int16, tensor.Complex128}[trial%4]
			m.Tensor, m.history = tensor.FromSlice(m.elements, shape[:]...).To(d).CPU().GPU(), fmt.Sprint(d, shape)
			m.become(m.Permute(2, 0, 1), "permute", func(at [3]int) [3]int { return [3]int{at[1], at[2], at[0]} })
			for range trial / 10 {
				m.rearrange(random)
			}
			other := tensor.FromSlice(m.elements, m.shape[:]...).To(d).CPU().GPU()
			if !slices.Equal(m.Add(m.Tensor).Sub(other).CPU().Real().Float64s(), m.elements) {
				t.Errorf("%s is wrong", m.history)
			}
			return nil
		})
	}
}
