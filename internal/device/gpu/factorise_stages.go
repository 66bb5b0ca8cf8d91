package gpu

import (
	_ "embed" // for the kernel
	"fmt"
	"unsafe"

	"gokernel/internal/device/cuda"
	"gokernel/internal/dtype"
	"gokernel/internal/memory/alloc"
)

var (
	//go:embed matrix.cuh
	matrixText string
	//go:embed factorise.cu
	factoriseText string
)

// The stages of factorise.cu's kernel, and their options: which part of a matrix they read.
const (
	stageLoad = iota
	stageJudge
	stageStore
	stageConjugate
	stageFormQ
	stageStartSurvey
	stageSurvey
	stageSpoil

	whole
	lower
	upper
	hermitian // the lower triangle, and its mirror image
	unchecked // the whole, whatever its values

	stageNames = "LOAD, JUDGE, STORE, CONJUGATE, FORM_Q, START_SURVEY, SURVEY, SPOIL, WHOLE, LOWER, UPPER, HERMITIAN, UNCHECKED"
)

const tileSide = 8

func factoriseSource(d dtype.DType) string {
	return fmt.Sprintf("%senum { %s };\n#define TILE %du\n%s", matrixPrelude(d), stageNames, tileSide, factoriseText)
}

// matrixPrelude bounds a matrix's largest element so that its fourth power neither overflows nor vanishes.
func matrixPrelude(d dtype.DType) string {
	exponent := 250
	if d.Real() == dtype.Float32 {
		exponent = 30
	}
	const header = "typedef %v Element;\ntypedef %v Real;\n#define LEAST Real(0x1p-%d)\n#define GREATEST Real(0x1p%[3]d)\n%s"
	return fmt.Sprintf(header, d, d.Real(), exponent, matrixText)
}

// A task is the kernel's one argument.
type task struct {
	stage, option, count, rows, columns, aStride, bStride, surveyed int
	broken, imprecise                                               float64
	info, a, b, eachA, eachB, tensor                                alloc.Address
}

// kernels are the code of a method. Only Eigh may have its own.
type kernels struct {
	loadedIn           *session
	stages, eighKernel cuda.Function
	verdictAt          alloc.Address
}

// A pass takes some matrices of a batch through a method. After an error its stages do nothing.
// While its problem is Measuring they only find the size of the work area.
type pass struct {
	*factoriser
	backend *Backend
	problem cuda.Problem

	first, count int // of its matrices, in the batch
	inputs       []alloc.Address
	results      []alloc.Address

	loading, judging task     // which a survey repeats
	verdict          *verdict // nil until it has been waited for
	err              error
}

// take carves an array for each matrix from the start of the work area. The libraries get what is left.
func (p *pass) take(bytesEach int) alloc.Address {
	const alignment = 256
	address, bytes := p.problem.Work, divideUp(p.count*bytesEach, alignment)*alignment
	p.problem.Work += alloc.Address(bytes)
	if !p.problem.Measuring {
		p.problem.WorkBytes -= int64(bytes)
	}
	return address
}

func (p *pass) takeElements(each int) alloc.Address { return p.take(each * p.Type.Size()) }

// takeAddresses is for the routines that take an array of matrices.
func (p *pass) takeAddresses() alloc.Address {
	if !p.batched {
		return 0
	}
	return p.take(int(unsafe.Sizeof(uintptr(0))))
}

// call runs routines of the libraries.
func (p *pass) call(routines ...func(*cuda.Problem) error) {
	for _, routine := range routines {
		if p.err == nil {
			p.err = routine(&p.problem)
		}
	}
}

// launch runs a stage, with some threads for each matrix.
func (p *pass) launch(t task, threads int) {
	if p.err == nil && !p.problem.Measuring {
		t.count, t.info = p.count, p.problem.Info
		p.err = p.backend.context.Launch(cuda.Call{Function: p.stages, Blocks: divideUp(p.count*threads, blockThreads), Threads: blockThreads, Args: []unsafe.Pointer{unsafe.Pointer(&t)}})
	}
}

// launchTiled has a thread for each element, in whole tiles.
func (p *pass) launchTiled(t task) {
	padded := func(n int) int { return divideUp(n, min(n, tileSide)) * min(n, tileSide) }
	p.launch(t, padded(t.rows)*padded(t.columns))
}

// begin loads a part of the first input into A. The problem's EachB, if any, gets the addresses of arrays of some length from b on.
func (p *pass) begin(part int, b alloc.Address, length int) {
	q := &p.problem
	p.loading = task{stage: stageLoad, option: part, rows: p.M, columns: p.N, a: q.A, eachA: q.EachA, b: b, bStride: length, eachB: q.EachB, tensor: p.inputs[0]}
	p.judging = task{stage: stageJudge, option: whole, rows: 1, columns: 1, a: q.A, aStride: p.M * p.N, bStride: p.M}
	p.launchTiled(p.loading)
}

// judge looks at Info, and at the pivots of a triangle of A unless the part is whole.
func (p *pass) judge(part int, broken, imprecise float64) {
	t := &p.judging
	t.option, t.broken, t.imprecise = part, broken, imprecise
	switch part {
	case lower:
		t.columns = p.N
	case upper:
		t.rows, t.columns = p.N, p.N
	}
	p.launchTiled(*t)
}

// store writes a result from the start of matrices that have M rows and some columns.
func (p *pass) store(result int, from alloc.Address, columns, part int) {
	shape := p.factors[result].Shape
	p.launchTiled(task{
		stage: stageStore, option: part, rows: shape[0], columns: shape[1],
		a: from, aStride: p.M * columns, bStride: p.M, tensor: p.results[result],
	})
}

// storeOver is store for one matrix that lies in the result's own memory. Unless it is square,
// it goes by way of the libraries' work area.
func (p *pass) storeOver(result, part int) {
	factor, from := p.factors[result], p.results[result]
	if factor.Shape[0] != factor.Shape[1] {
		p.call(func(q *cuda.Problem) error { return q.Need(int64(factor.Bytes())) })
		from = p.problem.Work
		p.copy(from, p.results[result], factor.Bytes())
	}
	p.store(result, from, factor.Shape[1], part)
}

func (p *pass) copy(to, from alloc.Address, bytes int) {
	if p.err == nil && !p.problem.Measuring {
		p.err = p.backend.context.Copy(to, from, bytes)
	}
}
