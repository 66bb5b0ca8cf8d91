package lower

import (
	"go/ast"
	"go/token"
	"maps"
	"math"
	"reflect"
	"slices"

	"golang.org/x/tools/go/ssa"

	"gokernel/interp/internal/rt"
)

type edge struct{ from, to *ssa.BasicBlock }

// A Loop is a cycle in the control flow, whether written with for or with goto.
type Loop struct {
	Header *ssa.BasicBlock
	Blocks map[*ssa.BasicBlock]bool
	Line   int
	// Scalar loops call nothing that could make a tensor, so their back edges have nothing to compute.
	Scalar bool
}

// findLoops finds the back edges, where work is flushed and interrupts are heeded. They come after a
// for loop's post statement.
func (f *function) findLoops() {
	byHeader := map[*ssa.BasicBlock]*Loop{}
	onPath := map[*ssa.BasicBlock]bool{}
	var visit func(block *ssa.BasicBlock)
	visit = func(block *ssa.BasicBlock) {
		onPath[block] = true
		for _, next := range block.Succs {
			if active, seen := onPath[next]; !seen {
				visit(next)
			} else if active {
				if byHeader[next] == nil {
					byHeader[next] = &Loop{Header: next, Blocks: map[*ssa.BasicBlock]bool{next: true}}
				}
				byHeader[next].include(block)
				f.backEdge[edge{block, next}] = byHeader[next]
			}
		}
		onPath[block] = false
	}
	visit(f.source.Blocks[0])

	if len(byHeader) == 0 {
		return
	}
	statements := loopStatementsIn(f.source.Syntax())
	for _, l := range slices.SortedFunc(maps.Values(byHeader), func(a, b *Loop) int { return len(a.Blocks) - len(b.Blocks) }) {
		f.heedInterrupt()
		statements = f.describe(l, statements)
		for block := range l.Blocks {
			f.loops[block] = slices.Insert(f.loops[block], 0, l)
		}
	}
}

// include adds a block, and all that lead to it from the header.
func (l *Loop) include(block *ssa.BasicBlock) {
	if !l.Blocks[block] {
		l.Blocks[block] = true
		for _, previous := range block.Preds {
			l.include(previous)
		}
	}
}

// A span is where a statement starts and ends.
type span struct{ pos, end token.Pos }

func loopStatementsIn(root ast.Node) (spans []span) {
	for _, statement := range statementsIn(root) {
		switch statement.(type) {
		case *ast.ForStmt, *ast.RangeStmt:
			spans = append(spans, span{statement.Pos(), statement.End()})
		}
	}
	return spans
}

// describe finds out whether a loop is scalar, and which statement it came from: the innermost that
// contains all its code. It returns the statements that are left for the loops around it.
func (f *function) describe(l *Loop, statements []span) []span {
	l.Scalar = true
	var positions []token.Pos
	for _, block := range slices.SortedFunc(maps.Keys(l.Blocks), func(a, b *ssa.BasicBlock) int { return a.Index - b.Index }) {
		for _, instruction := range block.Instrs {
			l.Scalar = l.Scalar && !f.isSafepoint(instruction) && !f.touchesTensors(instruction)
			if _, isPhi := instruction.(*ssa.Phi); !isPhi && instruction.Pos().IsValid() {
				positions = append(positions, instruction.Pos())
			}
		}
	}
	for i, statement := range slices.Backward(statements) {
		if !slices.ContainsFunc(positions, func(pos token.Pos) bool { return pos < statement.pos || pos >= statement.end }) {
			l.Line = f.locate(statement.pos).Line
			return slices.Delete(statements, i, i+1)
		}
	}
	l.Line = f.locate(append(positions, f.source.Pos())[0]).Line
	return statements
}

func (f *function) inScalarLoop() bool {
	loops := f.loops[f.block]
	return len(loops) > 0 && loops[len(loops)-1].Scalar
}

func (f *function) emitBackEdge(l *Loop, along edge) {
	site := rt.Site{Line: l.Line}
	outermost := f.loops[l.Header][0]
	if outermost != l {
		site.Loop = outermost.Line
		site.Timed = f.cell.Batch != nil && f.isStatements() && f.loops[l.Header][1] == l
	}
	switch {
	case !l.Scalar:
		end := func() {
			f.keep(f.liveOn(along))
			f.sweep(f.liveOn(along))
			f.setSite(site)
			f.endIteration(l)
		}
		if f.inPlainCode() && (f.isPlain || f.plainLoops[l.Header] != nil) {
			f.site = f.siteNumber(site)
			f.nest(op{code: opNative, site: f.site, bind: unlessQuiet}, end)
		} else {
			end()
		}
	case !outermost.Scalar:
		f.ifInterrupted(site, (*rt.Frame).Iterate)
	default:
		counter := []operand{f.scalarCounter()}
		condition := op{code: opPoll}
		if l == outermost {
			condition.results, condition.args = counter, counter
		}
		f.nest(condition, func() {
			f.setSite(site)
			f.perform(counter, func(frame *rt.Frame, in []reflect.Value) {
				frame.Iterations = int(in[0].Int())
				frame.Iterate()
			})
		})
	}
}

func (f *function) endIteration(l *Loop) {
	bound, offset := l.trips()
	if bound == nil {
		f.invoke(func(frame *rt.Frame) { frame.EndIteration(math.MaxInt) }, frame)
		return
	}
	f.perform(f.uses(bound), func(frame *rt.Frame, in []reflect.Value) { frame.EndIteration(int(in[0].Int()) + offset) })
}

// scalarCounter is a register, since a scalar loop sets the frame's count only for an interrupt.
func (f *function) scalarCounter() operand {
	if f.counter.typ == nil {
		f.counter = f.temporary(intType)
	}
	return f.counter
}

// resetIterations starts the count that an interrupt reports, if the edge enters an outermost loop.
func (f *function) resetIterations(e edge) {
	switch loops := f.loops[e.to]; {
	case len(loops) == 0 || loops[0].Blocks[e.from]:
	case loops[0].Scalar:
		f.move(f.scalarCounter(), f.zero(intType))
	default:
		f.invoke(func(frame *rt.Frame) { frame.Iterations = 0 }, frame)
	}
}

func (f *function) ifInterrupted(site rt.Site, heed func(*rt.Frame)) {
	f.nest(op{code: opPoll}, func() {
		f.setSite(site)
		f.invoke(heed, frame)
	})
}
