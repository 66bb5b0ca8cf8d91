package gpu

import (
	"cmp"
	"unsafe"

	"gokernel/internal/device"
)

// A verdict is as in factorise.cu.
type verdict struct{ unusual, imprecise, firstBroken int32 }

// await reads the verdict, unless it has done so, and leaves none for the next pass.
func (p *pass) await() {
	if p.verdict != nil {
		return
	}
	p.verdict = &verdict{}
	if p.problem.Measuring {
		return
	}
	bytes := unsafe.Slice((*byte)(unsafe.Pointer(p.verdict)), unsafe.Sizeof(verdict{}))
	if p.err == nil {
		p.err = p.backend.context.Download(bytes, p.verdictAt)
	}
	if p.err != nil || *p.verdict != (verdict{}) {
		p.err = cmp.Or(p.err, p.backend.context.Clear(p.verdictAt, len(bytes)))
	}
}

// conclude waits for the verdict, and gives the error of the pass.
func (p *pass) conclude() error {
	p.await()
	if p.verdict.unusual != 0 {
		p.survey()
	}
	switch {
	case p.err != nil:
		return p.err
	case p.verdict.imprecise != 0: // which may be why it broke down
		return device.ErrImprecise
	case p.verdict.firstBroken != 0:
		return device.Breakdown(p.first + p.count - int(p.verdict.firstBroken))
	}
	return nil
}

// survey judges again, knowing which matrices have elements that are huge, tiny or not finite.
// Few inputs have any, so the others spend neither time nor memory on finding that out.
func (p *pass) survey() {
	p.launchTiled(task{stage: stageStartSurvey, rows: 1, columns: 1})
	p.loading.stage, p.judging.surveyed = stageSurvey, 1
	p.launchTiled(p.loading)
	p.launchTiled(p.judging)
	for i, factor := range p.factors {
		size := factor.Type.Size()
		p.launchTiled(task{stage: stageSpoil, rows: 1, columns: factor.Bytes() / size, aStride: size / p.Type.Real().Size(), tensor: p.results[i]})
	}
	p.verdict = nil
	p.await()
}
