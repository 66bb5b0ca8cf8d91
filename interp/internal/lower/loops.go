package lower

import (
	"fmt"
	"go/ast"
	"go/token"
	"maps"
	"reflect"
	"slices"

	"golang.org/x/tools/go/ssa"

	"gokernel/interp/internal/rt"
)

type edge struct{ from, to *ssa.BasicBlock }

// A loop is a cycle in the control flow, whether written with for or with goto.
type loop struct {
	header *ssa.BasicBlock
	blocks map[*ssa.BasicBlock]bool
	line   int
	// scalar loops call nothing that could make a tensor, so their back edges have nothing to compute.
	scalar bool
}

// findLoops finds the back edges, where work is flushed and interrupts are heeded. They come after a
// for loop's post statement.
func (f *function) findLoops() {
	byHeader := map[*ssa.BasicBlock]*loop{}
	onPath := map[*ssa.BasicBlock]bool{}
	var visit func(block *ssa.BasicBlock)
	visit = func(block *ssa.BasicBlock) {
		onPath[block] = true
		for _, next := range block.Succs {
			if active, seen := onPath[next]; !seen {
				visit(next)
			} else if active {
				if byHeader[next] == nil {
					byHeader[next] = &loop{header: next, blocks: map[*ssa.BasicBlock]bool{next: true}}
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
	for _, l := range slices.SortedFunc(maps.Values(byHeader), func(a, b *loop) int { return len(a.blocks) - len(b.blocks) }) {
		f.heedInterrupt()
		statements = f.describe(l, statements)
		for block := range l.blocks {
			f.loops[block] = slices.Insert(f.loops[block], 0, l)
		}
	}
}

// include adds a block, and all that lead to it from the header.
func (l *loop) include(block *ssa.BasicBlock) {
	if !l.blocks[block] {
		l.blocks[block] = true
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
func (f *function) describe(l *loop, statements []span) []span {
	l.scalar = true
	var positions []token.Pos
	for _, block := range slices.SortedFunc(maps.Keys(l.blocks), func(a, b *ssa.BasicBlock) int { return a.Index - b.Index }) {
		for _, instruction := range block.Instrs {
			l.scalar = l.scalar && !f.isSafepoint(instruction) && !f.touchesTensors(instruction)
			if _, isPhi := instruction.(*ssa.Phi); !isPhi && instruction.Pos().IsValid() {
				positions = append(positions, instruction.Pos())
			}
		}
	}
	for i, statement := range slices.Backward(statements) {
		if !slices.ContainsFunc(positions, func(pos token.Pos) bool { return pos < statement.pos || pos >= statement.end }) {
			l.line = f.locate(statement.pos).Line
			return slices.Delete(statements, i, i+1)
		}
	}
	l.line = f.locate(append(positions, f.source.Pos())[0]).Line
	return statements
}

func (f *function) inScalarLoop() bool {
	loops := f.loops[f.block]
	return len(loops) > 0 && loops[len(loops)-1].scalar
}

func (f *function) emitBackEdge(l *loop, along edge) {
	site := rt.Site{Line: l.line}
	if outermost := f.loops[l.header][0]; outermost != l {
		site.Loop = outermost.line
	}
	if l.scalar {
		f.ifInterrupted(site, (*rt.Frame).Iterate)
		return
	}
	f.keep(f.liveOn(along))
	f.setSite(site)
	f.invoke((*rt.Frame).EndIteration, frame)
}

func (f *function) ifInterrupted(site rt.Site, heed func(*rt.Frame)) {
	number := f.siteNumber(site)
	f.emitStep(step{
		text: fmt.Sprintf("if len(frame.Stop) != 0 {\nframe.Site = %d\n%s(frame)\n}", number, f.symbol(reflect.ValueOf(heed))),
		do: func(frame *rt.Frame, _ []reflect.Value) (none reflect.Value) {
			if len(frame.Stop) != 0 {
				frame.Site = number
				heed(frame)
			}
			return none
		},
	})
	if f.site != number {
		f.site = -1
	}
}
