package gpu

import (
	"gokernel/internal/device"
	"gokernel/internal/device/cuda"
	"gokernel/internal/dtype"
)

// The libraries overwrite their inputs, so each method loads a copy. Where it can, that lies in a result's memory.
var methods = [...]func(*pass){
	device.SVD: (*pass).svd, device.Eigh: (*pass).eigh, device.QR: (*pass).qr,
	device.Cholesky: (*pass).cholesky, device.Solve: (*pass).solve, device.Lstsq: (*pass).lstsq,
}

// batchLimit is the most matrices that one call of a batched routine should get, or 0 if the plain routine is the better.
// The sizes are about where PyTorch changes routine.
func batchLimit(spec device.Factorisation) int {
	const (
		gridLimit   = 65535
		jacobiBatch = 8192 // bounds the work area, which has some KiB for each matrix
	)
	switch method := spec.Method; {
	case (method == device.SVD || method == device.Eigh) && spec.M <= cuda.JacobiLimit:
		return jacobiBatch
	case suitsABlock(spec):
		return gridLimit
	case spec.Batch == 1:
		return 0
	case method == device.Cholesky, method == device.Solve && spec.N < 512,
		(method == device.QR || method == device.Lstsq) && spec.N <= 256 && spec.Batch >= spec.M/16:
		return gridLimit
	}
	return 0
}

// svd is by Jacobi's method, as PyTorch's is. The polar method needs more memory, and perturbs a matrix that is nearly singular.
func (p *pass) svd() {
	routine, columnsOfU := p.backend.solver.Gesvdj, p.N
	if p.batched {
		routine, columnsOfU = p.backend.solver.GesvdjBatched, p.M
	}
	q := &p.problem
	q.A, q.Values, q.V, q.U = p.results[0], p.results[1], p.results[2], p.takeElements(p.M*columnsOfU)
	p.begin(whole, 0, 0)
	p.call(routine)
	p.judge(whole, 0, 0)
	p.store(0, q.U, columnsOfU, whole)
	p.launchTiled(task{stage: stageConjugate, rows: p.N, columns: p.N, tensor: q.V}) // V by columns is Vᵀ by rows
}

func (p *pass) eigh() {
	p.problem.Values, p.problem.A = p.results[0], p.results[1]
	p.begin(hermitian, 0, 0)
	switch {
	case p.N <= cuda.JacobiLimit:
		p.call(p.backend.solver.SyevjBatched)
	case p.batched:
		p.call(p.eighInBlocks)
	default:
		p.call(p.backend.solver.Syevd)
	}
	p.judge(whole, 0, 0)
	p.store(1, p.problem.A, p.N, whole)
}

// qr cannot fail once its input has passed, so it has its verdict first, and does not wait for the rest.
func (p *pass) qr() {
	q, k := &p.problem, min(p.M, p.N)
	switch {
	case p.batched && p.M != p.N:
		q.A = p.takeElements(p.M * p.N)
	case p.M > p.N:
		q.A = p.results[0]
	default:
		q.A = p.results[1]
	}
	q.Tau, q.EachA, q.EachB = p.takeElements(k), p.takeAddresses(), p.takeAddresses()
	p.begin(whole, q.Tau, k)
	p.await()
	if p.batched { // neither library forms Q for a batch
		p.call(p.backend.handle.GeqrfBatched)
		p.launch(task{stage: stageFormQ, rows: p.M, columns: k, a: q.A, aStride: p.M * p.N, b: q.Tau, bStride: k, tensor: p.results[0]}, k*warpThreads)
		p.store(1, q.A, p.N, upper)
		return
	}
	p.call(p.backend.solver.Geqrf)
	if p.M > p.N {
		p.store(1, q.A, p.N, upper)
	} else {
		p.copy(p.results[0], q.A, p.factors[0].Bytes())
		p.storeOver(1, upper)
		q.A = p.results[0]
	}
	p.call(p.backend.solver.Orgqr)
	p.storeOver(0, whole)
}

func (p *pass) cholesky() {
	routine := p.backend.solver.Potrf
	if p.batched {
		routine = p.backend.solver.PotrfBatched
	}
	p.problem.A, p.problem.EachA = p.results[0], p.takeAddresses()
	p.begin(lower, 0, 0)
	p.call(routine)
	p.judge(lower, 0, 0)
	p.store(0, p.problem.A, p.N, lower)
}

func (p *pass) solve() {
	routine := p.backend.solver.Gesv
	if p.batched {
		routine = p.backend.handle.GesvBatched
	}
	p.problem.Pivots = p.take(p.N * dtype.Int32.Size())
	p.system(0, p.imprecisePivot(), routine)
}

// imprecisePivot is the ratio to its column below which a pivot has lost too many digits.
func (p *pass) imprecisePivot() float64 {
	const quickOnHost = 64
	switch {
	case p.Type.Real() == dtype.Float32:
		return 1e-4
	case p.N <= quickOnHost: // rounding decides whether such a matrix is singular, and every device should agree
		return float64(p.N) * p.Type.Epsilon()
	}
	return 0
}

func (p *pass) lstsq() {
	if p.batched {
		p.system(p.Tolerance, 0, p.backend.handle.GelsBatched)
		return
	}
	p.problem.Tau = p.takeElements(p.N)
	p.system(p.Tolerance, 0, p.backend.solver.Geqrf, p.backend.solver.Ormqr, p.backend.handle.Trsm)
}

// system runs routines that leave an upper triangle in A, and the solution at the top of B.
func (p *pass) system(broken, imprecise float64, routines ...func(*cuda.Problem) error) {
	q := &p.problem
	q.A, q.B, q.EachA, q.EachB = p.takeElements(p.M*p.N), p.results[0], p.takeAddresses(), p.takeAddresses()
	if p.M != p.N || p.Sides != 1 && p.Sides != p.N { // only a vector or a square can be transposed where it is
		q.B = p.takeElements(p.M * p.Sides)
	}
	p.begin(whole, q.B, p.M*p.Sides)
	p.launchTiled(task{stage: stageLoad, option: unchecked, rows: p.M, columns: p.Sides, a: q.B, tensor: p.inputs[1]})
	p.call(routines...)
	p.judge(upper, broken, imprecise)
	p.store(0, q.B, p.Sides, whole)
}
