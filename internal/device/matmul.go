package device

import (
	"fmt"

	"gokernel/internal/dtype"
)

// MatMul multiplies Batch contiguous row-major matrices, M×K by K×N, of a float or complex type.
type MatMul struct {
	Type           dtype.DType
	Batch, M, K, N int
	// A transposed side is stored as K×M, or as N×K.
	TransposeA, TransposeB bool
}

func (m MatMul) prepare(b Preparer) (Step, error) { return b.MatMul(m) }

// Result implements Call.
func (m MatMul) Result() (dtype.DType, []int) { return m.Type, []int{m.Batch, m.M, m.N} }

// Cost counts arithmetic in single precision, so wider types count for more.
func (m MatMul) Cost() Cost {
	each := float64(m.Batch * m.Type.Size())
	return Cost{Bytes: each * float64(m.M*m.K+m.K*m.N+m.M*m.N), Flops: each * float64(m.M*m.K) * float64(m.N) / 2}
}

func (m MatMul) String() string {
	return fmt.Sprintf("matrix product, %s%d×%d by %d×%d %v", times(m.Batch), m.M, m.K, m.K, m.N, m.Type)
}
