package cuda

import (
	"unsafe"

	"gokernel/internal/dtype"
)

// cuBLAS is given the addresses of these.
var (
	singleOne complex64  = 1
	doubleOne complex128 = 1
)

// Trsm replaces B's first N rows with R⁻¹ times them, where R is A's upper triangle.
func (b *BLAS) Trsm(p *Problem) error {
	one := unsafe.Pointer(&doubleOne)
	if p.Type.Real() == dtype.Float32 {
		one = unsafe.Pointer(&singleOne)
	}
	return b.routine(p, "trsm_v2", sideLeft, fillUpper, opPlain, nonUnitDiagonal, p.N, p.Sides, uintptr(one), p.A, p.M, p.B, p.M)
}

// GeqrfBatched is Solver.Geqrf.
func (b *BLAS) GeqrfBatched(p *Problem) error {
	return b.routine(p, "geqrfBatched", p.M, p.N, p.EachA, p.M, p.EachB, b.hostInfo(), p.Count)
}

// GelsBatched replaces A with its QR factors, and B's first N rows with the least-squares solution.
func (b *BLAS) GelsBatched(p *Problem) error {
	return b.routine(p, "gelsBatched", opPlain, p.M, p.N, p.Sides, p.EachA, p.M, p.EachB, p.M, b.hostInfo(), p.Info, p.Count)
}

// GesvBatched is Solver.Gesv.
func (b *BLAS) GesvBatched(p *Problem) error {
	if err := b.routine(p, "getrfBatched", p.N, p.EachA, p.N, p.Pivots, p.Info, p.Count); err != nil {
		return err
	}
	return b.routine(p, "getrsBatched", opPlain, p.N, p.Sides, p.EachA, p.N, p.Pivots, p.EachB, p.N, b.hostInfo(), p.Count)
}

// hostInfo is where a routine says which argument is wrong. Its status says that one is.
func (b *BLAS) hostInfo() uintptr { return uintptr(unsafe.Pointer(&b.info)) }

// routine first sets the stream, since that makes the handle forget the work area that the last product lent it.
func (b *BLAS) routine(p *Problem, name string, args ...uintptr) error {
	if err := b.SetStream(0); err != nil {
		return err
	}
	return p.call(b.lib, "cublas", name, append([]uintptr{b.handle}, args...)...)
}
