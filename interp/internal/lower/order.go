package lower

import (
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"

	"golang.org/x/tools/go/ssa"

	"gokernel/interp/internal/check"
)

// delayLoads reads a statement's variables after its calls. The specification allows either order;
// package ssa goes from left to right, but go run gives total += visit() the total that visit left.
func (f *function) delayLoads() {
	if f.source.Syntax() == nil || f.newHook != nil { // the first lowering has reordered the source already
		return
	}
	statementAt, literals := innermostStatements(f.source), literalsIn(f.source.Syntax())
	for _, block := range f.source.Blocks {
		var order []ssa.Instruction
		var current ast.Stmt
		start := 0
		for i, instruction := range block.Instrs {
			statement, placed := statementAt[instruction.Pos()]
			if placed && statement != current {
				f.heedInterrupt()
				order = append(order, schedule(block.Instrs[start:i], literals)...)
				current, start = statement, i
			}
		}
		block.Instrs = append(order, schedule(block.Instrs[start:], literals)...)
	}
}

// A scheduler holds instructions back until something needs them or could be affected by them.
type scheduler struct {
	literals
	order, delayed []ssa.Instruction
	needs          map[ssa.Instruction][]ssa.Instruction // of those that are still held back
	lastFill       map[ssa.Value]ssa.Instruction         // of each literal, so far
}

// schedule orders the instructions that one statement has in one block.
func schedule(statement []ssa.Instruction, literals literals) []ssa.Instruction {
	s := scheduler{literals: literals, needs: map[ssa.Instruction][]ssa.Instruction{}, lastFill: map[ssa.Value]ssa.Instruction{}}
	copied := literals.copiedForBoxing(statement)
	for _, instruction := range statement {
		if s.add(instruction); copied[instruction] {
			s.release(instruction)
		}
	}
	s.releaseAll()
	return s.order
}

func (s *scheduler) add(instruction ssa.Instruction) {
	s.delay(instruction)
	switch value, _ := instruction.(ssa.Value); {
	case isPure(instruction) && len(*value.Referrers()) == 0: // it is there to panic, as the load in &*p is
		s.release(instruction)
	case isPure(instruction), s.endsSlice(instruction):
	case s.filledBy(instruction) != nil: // nothing else can see a literal before it is used
		s.lastFill[s.filledBy(instruction)] = instruction
	case isCallOrItsSetup(instruction), s.addsEntry(instruction):
		s.release(instruction)
	default:
		s.releaseAll()
	}
}

func (s *scheduler) delay(instruction ssa.Instruction) {
	var needs []ssa.Instruction
	for _, operand := range instruction.Operands(nil) {
		defined, _ := (*operand).(ssa.Instruction)
		needs = append(needs, defined, s.lastFill[*operand]) // release ignores nil
	}
	s.delayed, s.needs[instruction] = append(s.delayed, instruction), needs
}

func (s *scheduler) releaseAll() {
	for _, instruction := range s.delayed {
		s.release(instruction)
	}
	s.delayed = nil
}

func (s *scheduler) release(instruction ssa.Instruction) {
	if needs, held := s.needs[instruction]; held {
		delete(s.needs, instruction)
		for _, needed := range needs {
			s.release(needed)
		}
		s.order = append(s.order, instruction)
	}
}

// literals holds composite literals by their opening braces, which is where package ssa allocates them.
type literals map[token.Pos]*ast.CompositeLit

func literalsIn(root ast.Node) literals {
	found := literals{}
	for node := range ast.Preorder(root) {
		if literal, ok := node.(*ast.CompositeLit); ok && literal.Lbrace.IsValid() {
			found[literal.Lbrace] = literal
		}
	}
	return found
}

// builds reports whether an instruction is within the literal that made v, and so is not a later use of it.
func (l literals) builds(instruction ssa.Instruction, v ssa.Value) bool {
	switch v.(type) {
	case *ssa.Alloc, *ssa.MakeMap:
		return l[v.Pos()] != nil && contains(l[v.Pos()], instruction.Pos())
	}
	return false
}

// filledBy is the literal whose element an instruction stores, or nil.
func (l literals) filledBy(instruction ssa.Instruction) ssa.Value {
	store, ok := instruction.(*ssa.Store)
	if !ok {
		return nil
	}
	whole := store.Addr
	switch part := whole.(type) {
	case *ssa.FieldAddr:
		whole = part.X
	case *ssa.IndexAddr:
		whole = part.X
	}
	if !l.builds(store, whole) {
		return nil
	}
	return whole
}

// endsSlice recognises the last step of a slice literal.
func (l literals) endsSlice(instruction ssa.Instruction) bool {
	slice, ok := instruction.(*ssa.Slice)
	return ok && l.builds(slice, slice.X)
}

// addsEntry recognises an entry of a map literal, which go run completes before it starts on the next.
func (l literals) addsEntry(instruction ssa.Instruction) bool {
	update, ok := instruction.(*ssa.MapUpdate)
	return ok && l.builds(update, update.Map)
}

// copiedForBoxing finds the instructions that complete a value which go run copies on the spot,
// because the statement puts it in an interface by its address and it is not a variable.
func (l literals) copiedForBoxing(statement []ssa.Instruction) map[ssa.Instruction]bool {
	copied, lastFill := map[ssa.Instruction]bool{}, map[ssa.Value]ssa.Instruction{}
	for _, instruction := range statement {
		if literal := l.filledBy(instruction); literal != nil {
			lastFill[literal] = instruction
		}
		// A box has no position, so only its use tells which statement it belongs to.
		for _, operand := range instruction.Operands(nil) {
			box, ok := (*operand).(*ssa.MakeInterface)
			if !ok || boxedByValue(box.X.Type()) {
				continue
			}
			if load, ok := box.X.(*ssa.UnOp); ok && load.Op == token.MUL && !l.builds(load, load.X) {
				continue
			}
			if fill := lastFill[box.X]; fill != nil {
				copied[fill] = true
			} else if defined, ok := box.X.(ssa.Instruction); ok {
				copied[defined] = true
			}
		}
	}
	return copied
}

// boxedByValue follows the compiler's dataWordFuncName: it holds for 2, 4 or 8 aligned bytes, a string and a slice.
func boxedByValue(t types.Type) bool {
	switch t := t.Underlying().(type) {
	case *types.Basic:
		return t.Info()&(types.IsBoolean|types.IsComplex) == 0 && t.Kind() != types.Int8 && t.Kind() != types.Uint8
	case *types.Struct:
		return t.NumFields() == 1 && boxedByValue(t.Field(0).Type())
	case *types.Array:
		return t.Len() == 1 && boxedByValue(t.Elem())
	case *types.Slice:
		return true
	}
	return false
}

func isPure(instruction ssa.Instruction) bool {
	switch instruction := instruction.(type) {
	case *ssa.UnOp:
		return instruction.Op != token.ARROW
	case *ssa.BinOp, *ssa.Field, *ssa.FieldAddr, *ssa.Index, *ssa.IndexAddr, *ssa.Convert, *ssa.ChangeType, *ssa.ChangeInterface, *ssa.MakeInterface:
		return true
	case *ssa.Lookup:
		return !instruction.CommaOk
	}
	return false
}

func isCallOrItsSetup(instruction ssa.Instruction) bool {
	switch instruction := instruction.(type) {
	case *ssa.Call, *ssa.UnOp, *ssa.Extract, *ssa.Alloc, *ssa.MakeClosure, *ssa.MakeMap, *ssa.MakeSlice, *ssa.MakeChan, *ssa.Slice, *ssa.TypeAssert:
		return true
	case *ssa.Store:
		element, ok := instruction.Addr.(*ssa.IndexAddr)
		return ok && isVarargs(element.X)
	}
	return false
}

// statementsIn lists the statements under root, each before those inside it.
func statementsIn(root ast.Node) (statements []ast.Stmt) {
	ast.Inspect(root, func(node ast.Node) bool {
		if statement, ok := node.(ast.Stmt); ok {
			statements = append(statements, statement)
		}
		_, isLiteral := node.(*ast.FuncLit)
		return !isLiteral || node == root
	})
	return statements
}

// innermostStatements gives, for the position of each instruction that has one, the innermost statement around it, or nil.
func innermostStatements(function *ssa.Function) map[token.Pos]ast.Stmt {
	found := map[token.Pos]ast.Stmt{}
	for _, block := range function.Blocks {
		for _, instruction := range block.Instrs {
			found[instruction.Pos()] = nil
		}
	}
	delete(found, token.NoPos)
	positions := slices.Sorted(maps.Keys(found))
	for _, statement := range slices.DeleteFunc(statementsIn(function.Syntax()), isAddedCall) {
		first, _ := slices.BinarySearch(positions, statement.Pos())
		end, _ := slices.BinarySearch(positions, statement.End())
		for _, pos := range positions[first:max(first, end)] {
			found[pos] = statement
		}
	}
	return found
}

// isAddedCall recognises Done and Show. Each covers only the first position of the user's statement, and would cut that in two.
func isAddedCall(statement ast.Stmt) bool {
	if statement, ok := statement.(*ast.ExprStmt); ok {
		if call, ok := statement.X.(*ast.CallExpr); ok {
			name, ok := call.Fun.(*ast.Ident)
			return ok && (name.Name == check.Done.Name() || name.Name == check.Show.Name())
		}
	}
	return false
}

func contains(node ast.Node, pos token.Pos) bool { return node.Pos() <= pos && pos < node.End() }
