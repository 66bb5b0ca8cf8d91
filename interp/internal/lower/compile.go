package lower

import (
	"errors"
	"fmt"
	"go/token"
	"go/types"
	"reflect"
	"strings"

	"golang.org/x/tools/go/ssa"

	"gokernel/internal/memory"
	"gokernel/interp/internal/check"
	"gokernel/interp/internal/gotype"
	"gokernel/interp/internal/rt"
	"gokernel/interp/internal/source"
)

// Program is a compiled cell.
type Program struct {
	// Statements is a func() that runs the cell's statements.
	Statements reflect.Value
	// Functions are the statements and the cell's functions, but for generic ones.
	Functions []*rt.Function
	installs  []func()
}

// Install makes the cell's functions and methods the ones that all callers reach.
func (p *Program) Install() {
	for _, install := range p.installs {
		install()
	}
}

// A unit is a cell being compiled, with the instances that it is the first to need.
type unit struct {
	*Linker
	cell *check.Cell
	show func(...any)
	// interrupts gets a value if the compiling is to stop. It may be nil.
	interrupts <-chan struct{}
	program    Program
	symbols    map[string]reflect.Value
	named      map[reflect.Type]string
	newHook    func(*Code) Hook // nil except in Again

	functions  map[*ssa.Function]*rt.Function
	queue      []queued
	statements script // unless they are one native

	// What is being lowered.
	declared check.Function
	pos      token.Pos
	blamed   source.Position // the last place that the user wrote, while a hidden file is being lowered
}

// A queued function is a declared one, or a closure or wrapper that it uses.
type queued struct {
	source *ssa.Function
	within check.Function
}

// Compile lowers a cell and has it compiled. The cell's result will be passed to show.
// A value from interrupts makes it give up with source.ErrInterrupted.
func (l *Linker) Compile(cell *check.Cell, show func(...any), interrupts <-chan struct{}) (*Program, error) {
	return l.compile(cell, func(u *unit) {
		u.show, u.interrupts = show, interrupts
		u.heedInterrupt()
		u.program.Statements = u.entry(build(cell.Fset, cell.Statements(), nil), cell.Statements())
		for _, f := range cell.Functions {
			u.define(f)
		}
		if err := l.refresh(cell); err != nil {
			panic(refusal{err})
		}
	})
}

// Discard takes back a cell that was refused. The types that it has put in interfaces stay, so their methods still need code.
func (l *Linker) Discard(cell *check.Cell) {
	cell.Discard()
	_ = l.refresh(cell) // back to methods that it has accepted before
	for tried := map[*instance]bool{}; len(l.wanted) > 0; {
		next, rest := l.wanted[0], l.wanted[1:]
		if l.wanted = nil; next.inMethodTable && !next.ready && !tried[next] {
			tried[next] = true
			if program, err := l.compile(cell, func(*unit) { l.want(next) }); err != nil {
				next.refuse(err)
			} else {
				program.Install()
			}
		}
		l.wanted = append(rest, l.wanted...)
	}
}

// compile lowers what start queues, and all that this leads to.
func (l *Linker) compile(cell *check.Cell, start func(*unit)) (program *Program, err error) {
	u := &unit{
		Linker: l, cell: cell, declared: cell.Statements(), pos: cell.Body.Body.End(), interrupts: rt.Interrupts(),
		symbols: map[string]reflect.Value{}, named: map[reflect.Type]string{}, functions: map[*ssa.Function]*rt.Function{},
	}
	defer func() {
		if value := recover(); value != nil {
			program, err = nil, u.failure(value)
		}
		if errors.Is(err, source.ErrInterrupted) {
			rt.Stop()
		}
	}()
	start(u)
	for lowered, instantiated := 0, 0; lowered < len(u.queue) || instantiated < len(l.wanted); {
		if instantiated < len(l.wanted) {
			u.instantiate(l.wanted[instantiated])
			instantiated++
		} else {
			u.lower(u.queue[lowered])
			lowered++
		}
	}
	u.statements.load(u.symbols, u.interrupts)
	l.wanted = nil
	return new(u.program), nil
}

// define queues a function of the cell or, if it is generic, the instances that earlier cells use.
func (u *unit) define(f check.Function) {
	u.heedInterrupt()
	u.enter(f, f.Decl.Name.Pos())
	if gotype.Generic(f.Object) {
		for _, in := range u.instances[f.Object] {
			u.want(in)
		}
		return
	}
	variable, code := must(u.Variable(f.Object)), u.entry(build(u.cell.Fset, f, nil), f)
	u.program.installs = append(u.program.installs, func() { variable.Set(code) })
}

// refresh brings the run-time types up to date with the methods that a cell has added, or taken back.
func (l *Linker) refresh(cell *check.Cell) error {
	for _, named := range cell.Extended {
		if err := l.types.MethodsChanged(named); err != nil {
			return err
		}
	}
	return nil
}

func (u *unit) entry(source *ssa.Function, declared check.Function) reflect.Value {
	outer, pos := u.declared, u.pos
	u.enter(declared, declared.Decl.Name.Pos())
	f := u.function(source)
	f.Name = declared.Name
	u.enter(outer, pos)
	if declared.Origin == nil {
		u.program.Functions = append(u.program.Functions, f)
	}
	return (&rt.Closure{Function: f}).Value()
}

// function returns the run-time side of a function with code, which is lowered in its turn.
func (u *unit) function(f *ssa.Function) *rt.Function {
	if u.functions[f] == nil {
		lowered := &rt.Function{Cell: u.declared.Source, Wrapper: f.Syntax() == nil, Type: u.layout(plainSignature(f.Signature))}
		if parent := f.Parent(); parent != nil {
			lowered.Name = strings.TrimPrefix(u.function(parent).Name+".func", ".")
		}
		u.functions[f], u.queue = lowered, append(u.queue, queued{f, u.declared})
	}
	return u.functions[f]
}

func (u *unit) layout(t types.Type) reflect.Type { return must(u.types.Layout(t)) }

// symbol makes a compiled value known to the text. It must not be a nil pointer, which yaegi takes for a type.
func (u *unit) symbol(value reflect.Value) operand {
	name := fmt.Sprintf("X%d", len(u.symbols))
	u.symbols[name] = value
	return operand{text: name, typ: value.Type(), fixed: true}
}

func (u *unit) typeName(t reflect.Type) string {
	if u.named[t] == "" {
		if err := memory.CheckHeapRoom(int64(t.Size())); err != nil { // yaegi allocates registers unchecked
			panic(refusal{err})
		}
		name := fmt.Sprintf("T%d", len(u.symbols))
		u.symbols[name], u.named[t] = reflect.Zero(reflect.PointerTo(t)), name
	}
	return u.named[t]
}
