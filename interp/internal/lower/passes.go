package lower

import (
	"go/token"
	"go/types"
	"reflect"
	"slices"

	"golang.org/x/tools/go/ssa"

	"gokernel/interp/internal/rt"
)

// passes run over each function, in this order. All but the last only rearrange it or note facts about it.
var passes = []func(*function){
	(*function).noteRecover,
	(*function).delayLoads,
	(*function).shareFieldAddresses,
	(*function).lendArguments,
	(*function).findLoops,
	(*function).findFreshSlices,
	(*function).findPauses,
	(*function).findLiveValues,
	(*function).findPlainCode,
	(*function).findInertCode,
	(*function).updateInPlace,
	(*function).attachHook,
	(*function).emitBlocks,
}

// A function is an ssa function being lowered.
type function struct {
	*unit
	source  *ssa.Function
	lowered *rt.Function
	hook    Hook

	// What the passes find.
	elided     map[ssa.Instruction]bool        // needs no code
	lent       map[*ssa.CallCommon][]ssa.Value // the arguments of a call that only borrows them
	fresh      valueSet                        // see findFreshSlices
	loops      map[*ssa.BasicBlock][]*Loop     // around each block, outermost first
	backEdge   map[edge]*Loop
	counter    operand                         // of the iterations of an outermost loop that is scalar
	liveIn     map[*ssa.BasicBlock]valueSet    // nil if the function has nothing to do with tensors or containers
	hasTensors bool                            // whether any are in its registers or its part of the pool
	pauses     map[ssa.Instruction]bool        // see findPauses
	isPlain    bool                            // whether it touches no tensor
	plainLoops map[*ssa.BasicBlock]*Loop       // or else the outermost loops that touch none
	isInert    bool                            // see findInertCode
	inertLoops map[*ssa.BasicBlock]*Loop       // likewise
	escapes    map[ssa.Value][]ssa.Instruction // see escapesOf
	indices    map[ssa.Instruction]int         // see indexOf

	mentioned map[reflect.Value]bool // see mention

	emitter
}

func (u *unit) lower(next queued) {
	source := next.source
	f := &function{
		unit: u, source: source, lowered: u.functions[source],
		pauses: map[ssa.Instruction]bool{},
		elided: map[ssa.Instruction]bool{}, lent: map[*ssa.CallCommon][]ssa.Value{}, fresh: valueSet{},
		loops: map[*ssa.BasicBlock][]*Loop{}, backEdge: map[edge]*Loop{},
		escapes: map[ssa.Value][]ssa.Instruction{}, indices: map[ssa.Instruction]int{}, mentioned: map[reflect.Value]bool{},
		emitter: emitter{blocks: map[int][]op{}, registers: map[ssa.Value][]operand{}, zeros: map[reflect.Type]operand{}, sites: map[rt.Site]int{}},
	}
	if u.enter(next.within, next.within.Decl.Name.Pos()); source.Syntax() != nil && source.Parent() != nil {
		u.pos = source.Pos()
	}
	f.lowered.Private = &u.Private
	f.lowered.Origin = origin{next, u.Linker, u.cell, u.show}
	f.siteNumber(rt.Site{Line: f.line()})
	f.parameters = []operand{frame}
	for _, captured := range source.FreeVars {
		f.addParameter(captured)
		f.lowered.Captures = append(f.lowered.Captures, types.NewVar(token.NoPos, nil, captured.Name(), captured.Type()))
	}
	for _, parameter := range source.Params {
		f.addParameter(parameter)
	}
	for _, t := range slices.Concat(typesOf(f.parameters), f.resultTypes()) {
		u.typeName(t) // refuses one that is too large
	}
	for _, pass := range passes {
		f.heedInterrupt()
		pass(f)
	}
	if !f.becomeNative() {
		u.statements.add(f.lowered, f.text())
	}
}

func (f *function) line() int { return f.locate(f.pos).Line }
