package library

import (
	"fmt"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"gokernel/internal/stored"
)

// These structs are a stored format: see package stored. Data is the matrix's own slice, so views keep their sharing.
type (
	denseForm struct {
		Rows, Cols, Stride int
		CapRows, CapCols   int
		Data               []float64
	}
	vecDenseForm struct {
		N, Inc int
		Data   []float64
	}
	symDenseForm struct {
		N, Stride, Cap int
		Data           []float64
	}
)

func init() {
	const path = "gonum.org/v1/gonum/mat."
	stored.Register(path+"Dense", func(m *mat.Dense) denseForm {
		raw := m.RawMatrix()
		capRows, capCols := m.Caps()
		return denseForm{raw.Rows, raw.Cols, raw.Stride, capRows, capCols, raw.Data}
	}, func(m *mat.Dense, f denseForm) error {
		m.SetRawMatrix(blas64.General{Rows: f.Rows, Cols: f.Cols, Stride: f.Stride, Data: f.Data})
		*private[int](m, "capRows"), *private[int](m, "capCols") = f.CapRows, f.CapCols
		return checkLayout(f.Rows, f.Cols, f.Stride, f.Data)
	})
	stored.Register(path+"VecDense", func(v *mat.VecDense) vecDenseForm {
		raw := v.RawVector()
		return vecDenseForm{raw.N, raw.Inc, raw.Data}
	}, func(v *mat.VecDense, f vecDenseForm) error {
		v.SetRawVector(blas64.Vector{N: f.N, Inc: f.Inc, Data: f.Data})
		return checkLayout(f.N, min(f.N, 1), f.Inc, f.Data)
	})
	stored.Register(path+"SymDense", func(s *mat.SymDense) symDenseForm {
		raw := s.RawSymmetric()
		capacity, _ := s.Caps()
		return symDenseForm{raw.N, raw.Stride, capacity, raw.Data}
	}, func(s *mat.SymDense, f symDenseForm) error {
		s.SetRawSymmetric(blas64.Symmetric{N: f.N, Stride: f.Stride, Data: f.Data, Uplo: blas.Upper})
		*private[int](s, "cap") = f.Cap
		return checkLayout(f.N, f.N, f.Stride, f.Data)
	})
}

// checkLayout matters because gonum's assembly does not check bounds. Capacities need no check: Go makes it, when gonum reslices.
func checkLayout(rows, cols, stride int, data []float64) error {
	empty := rows == 0 || cols == 0
	if rows < 0 || cols < 0 || stride < cols || !empty && (cols > len(data) || rows-1 > (len(data)-cols)/stride) {
		return fmt.Errorf("%d elements do not make a %d × %d matrix with a stride of %d", len(data), rows, cols, stride)
	}
	return nil
}
