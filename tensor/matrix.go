package tensor

import "gonum.org/v1/gonum/mat"

// FromMatrix copies a gonum matrix into a Float64 tensor.
//
//gokernel:eager
func FromMatrix(m mat.Matrix) *Tensor { return fromMatrix[float64]("FromMatrix", m) }

// FromCMatrix copies a complex gonum matrix into a Complex128 tensor.
//
//gokernel:eager
func FromCMatrix(m mat.CMatrix) *Tensor { return fromMatrix[complex128]("FromCMatrix", m) }

func fromMatrix[T any](name string, m interface {
	Dims() (rows, columns int)
	At(i, j int) T
},
) *Tensor {
	if m == nil {
		panic(misuse(name, "the matrix is nil"))
	}
	rows, columns := m.Dims()
	elements := make([]T, rows*columns)
	for i := range elements {
		elements[i] = m.At(i/columns, i%columns)
	}
	return FromSlice(elements, rows, columns)
}

// ToMatrix copies a real matrix, or a vector as one column, into a gonum matrix. It waits for the device.
func (t *Tensor) ToMatrix() *mat.Dense {
	rows, columns := t.matrixSize("ToMatrix")
	return mat.NewDense(rows, columns, reals[float64]("ToMatrix", &t.v))
}

// ToCMatrix is ToMatrix for complex numbers.
func (t *Tensor) ToCMatrix() *mat.CDense {
	rows, columns := t.matrixSize("ToCMatrix")
	return mat.NewCDense(rows, columns, t.Complex128s())
}

func (t *Tensor) matrixSize(name string) (rows, columns int) {
	v := t.value(name)
	if rank := len(v.Shape()); rank < 1 || rank > 2 || v.Len() == 0 {
		panic(misuse(name, "%s is not a matrix or a vector with elements", describe(v)))
	}
	return v.Shape()[0], v.Len() / v.Shape()[0]
}
