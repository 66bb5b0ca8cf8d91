package lower

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// A textWriter turns a function's typed form into text for yaegi.
type textWriter struct {
	*function
	body strings.Builder
	// readers and writers count the pieces that do so with each register.
	readers, writers map[operand]int
	declared         []operand
	isDeclared       map[operand]bool
}

// text gives the function from its parameters on.
func (f *function) text() string {
	p := &textWriter{function: f, readers: map[operand]int{}, writers: map[operand]int{}, isDeclared: map[operand]bool{}}
	var parameters, results []string
	for _, parameter := range f.parameters {
		parameters = append(parameters, parameter.text+" "+f.typeName(parameter.typ))
		p.writers[parameter], p.isDeclared[parameter] = 1, true
	}
	for _, t := range f.resultTypes() {
		results = append(results, f.typeName(t))
	}
	pieces := make([][]piece, len(f.source.Blocks))
	regions := f.outermostLoops(func(l *Loop) bool { return f.canBeRegion(l, false) })
	for i, block := range f.source.Blocks {
		f.heedInterrupt()
		if region := regions[block]; region == nil {
			pieces[i] = f.cut(f.blocks[i])
		} else if region.Header == block {
			pieces[i] = []piece{p.regionPiece(region)}
		}
		p.tally(pieces[i])
	}
	for i, block := range f.source.Blocks {
		if len(block.Preds) > 0 && len(pieces[i]) > 0 {
			p.printf("b%d:", i)
		}
		p.print(pieces[i])
	}
	var declarations strings.Builder
	for _, register := range p.declared {
		fmt.Fprintf(&declarations, "var %s %s\n", register, f.typeName(register.typ))
	}
	return fmt.Sprintf("(%s) (%s) {\n%s%s}", strings.Join(parameters, ", "), strings.Join(results, ", "), &declarations, &p.body)
}

func (p *textWriter) regionPiece(region *Loop) piece {
	whole := piece{region: region}
	blocks, _ := p.blocksOf(region)
	for _, number := range slices.Sorted(maps.Keys(blocks)) {
		walk(blocks[number], func(o *op, _ bool) { p.note(&whole.usage, o, true) })
	}
	return whole
}

func (p *textWriter) tally(pieces []piece) {
	for _, piece := range pieces {
		for _, register := range piece.read {
			p.readers[register]++
		}
		for _, register := range piece.written {
			p.writers[register]++
		}
		p.tally(piece.nested)
	}
}

func (p *textWriter) printf(format string, args ...any) {
	for i, arg := range args {
		switch arg := arg.(type) {
		case operand:
			p.declare(arg)
		case []operand:
			names := make([]string, len(arg))
			for i, o := range arg {
				p.declare(o)
				names[i] = o.text
			}
			args[i] = strings.Join(names, ", ")
		}
	}
	fmt.Fprintf(&p.body, format+"\n", args...)
}

func (p *textWriter) declare(o operand) {
	if !o.fixed && !p.isDeclared[o] {
		p.isDeclared[o], p.declared = true, append(p.declared, o)
	}
}

// inRegister copies a fixed operand to a register.
func (p *textWriter) inRegister(o operand) operand {
	if !o.fixed {
		return o
	}
	register := p.temporary(o.typ)
	p.printf("%s = %s", register, o)
	return register
}

func (p *textWriter) print(pieces []piece) {
	for _, piece := range pieces {
		switch p.heedInterrupt(); {
		case piece.region != nil:
			p.printRegion(piece)
		case piece.op == nil:
			results := slices.DeleteFunc(piece.written, func(o operand) bool { return p.readers[o] == 0 })
			p.printNative(map[int][]op{0: append(slices.Clip(piece.batch), op{code: opReturn, args: results})}, 0, piece.read, results)
		default:
			p.printOp(piece.op, piece.nested)
		}
	}
}

func (p *textWriter) printOp(o *op, nested []piece) {
	switch o.code {
	case opMove:
		p.printf("%s = %s", o.results, o.args)
	case opBinary: // on constants, yaegi would refuse a division by zero, and get a shift's type wrong
		x, y := p.inRegister(o.args[0]), o.args[1]
		if canFail(o.operator) {
			y = p.inRegister(y)
		}
		p.printf("%s = %s %s %s", o.results, x, o.operator, y)
	case opUnary:
		p.printf("%s = %s%s", o.results, o.operator, p.inRegister(o.args[0]))
	case opConvert:
		p.printf("%s = %s(%s)", o.results, p.typeName(o.results[0].typ), p.inRegister(o.args[0]))
	case opLoad:
		p.printf("%s = *%s", o.results, o.args)
	case opSite:
		p.printf("frame.Site = %d", o.number)
	case opCall, opInvoke:
		p.printCall(o.results, o.args[0], o.args[1:])
	case opBranch:
		p.printf("if %s {", p.inRegister(o.args[0]))
		p.print(nested)
		p.printf("}")
	case opJump:
		p.printf("goto b%d", o.number)
	default:
		p.printf("return %s", o.args)
	}
}

// printCall passes a func result through a new register, since yaegi leaves that read-only.
func (p *textWriter) printCall(results []operand, callee operand, args []operand) {
	if len(results) == 0 {
		p.printf("%s(%s)", callee, args)
		return
	}
	received := slices.Clone(results)
	for i, result := range results {
		if result.typ.Kind() == reflect.Func && p.writers[result] > 1 {
			received[i] = p.temporary(result.typ)
		}
	}
	p.printf("%s = %s(%s)", received, callee, args)
	for i, result := range results {
		if received[i] != result {
			p.printf("%s = %s", result, received[i])
		}
	}
}

func (p *textWriter) printNative(blocks map[int][]op, entry int, args, results []operand) {
	args = withFrame(args...)
	r := p.assemble(blocks, entry, args)
	p.printCall(results, p.symbol(reflect.MakeFunc(reflect.FuncOf(typesOf(args), typesOf(results), false), r.call)), args)
}

// printRegion calls a native whose last result is the number of the block to go on with.
func (p *textWriter) printRegion(region piece) {
	args := slices.DeleteFunc(region.read, func(o operand) bool { return p.writers[o] == 1 && region.state[o]&wasWritten != 0 })
	results := slices.DeleteFunc(region.written, func(o operand) bool { return p.readers[o] == 1 })
	blocks, exits := p.blocksOf(region.region)
	for _, exit := range exits {
		blocks[exit] = []op{{code: opReturn, args: append(slices.Clip(results), p.symbol(reflect.ValueOf(exit)))}}
	}
	next := p.temporary(intType)
	p.printNative(p.forgetTemporaries(blocks, region.region.Header.Index), region.region.Header.Index, args, append(results, next))
	if len(exits) == 0 { // it never returns
		exits = []int{region.region.Header.Index}
	}
	for _, exit := range exits[1:] {
		p.printf("if %s == %d {\ngoto b%d\n}", next, exit, exit)
	}
	p.printf("goto b%d", exits[0])
}
