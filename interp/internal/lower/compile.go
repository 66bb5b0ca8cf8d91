package lower

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"io"
	"reflect"
	"strings"

	yaegi "github.com/traefik/yaegi/interp"
	"golang.org/x/tools/go/ssa"

	"gokernel/interp/internal/check"
	"gokernel/interp/internal/rt"
	"gokernel/interp/internal/source"
)

// Program is a compiled cell.
type Program struct {
	// Statements is a func() that runs the cell's statements.
	Statements reflect.Value
	code       map[reflect.Value]reflect.Value // for the variable of each function and method
}

// Install makes the cell's functions and methods the ones that all callers reach.
func (p *Program) Install() {
	for variable, code := range p.code {
		variable.Set(code)
	}
}

// A unit is a cell being compiled.
type unit struct {
	*Linker
	cell    *check.Cell
	show    func(...any)
	ssa     *ssa.Package
	text    strings.Builder
	symbols map[string]reflect.Value
	named   map[reflect.Type]string

	functions map[*ssa.Function]*rt.Function
	queue     []*ssa.Function // in the order of their names in the text
	pos       token.Pos       // of what is being lowered
}

// refusal is the panic by which lowering gives up on a cell.
type refusal struct{ error }

// Compile lowers a cell and has it compiled. The cell's result will be passed to show.
func (l *Linker) Compile(cell *check.Cell, show func(...any)) (program *Program, err error) {
	u := &unit{
		Linker: l, cell: cell, show: show, pos: cell.Body.Body.End(),
		symbols: map[string]reflect.Value{}, named: map[reflect.Type]string{}, functions: map[*ssa.Function]*rt.Function{},
	}
	defer func() {
		if value := recover(); value != nil {
			program, err = nil, u.failure(value)
		}
	}()
	u.build()
	program = &Program{Statements: u.entry(cell.Body, ""), code: map[reflect.Value]reflect.Value{}}
	for _, f := range cell.Functions {
		u.pos = f.Decl.Name.Pos()
		program.code[must(l.Variable(f.Object))] = u.entry(f.Decl, f.Name)
	}
	if err := l.Refresh(cell); err != nil {
		panic(refusal{err})
	}
	u.text.WriteString("package main\n\nimport \"s\"\n")
	for i := 0; i < len(u.queue); i++ { // lowering a function may find others
		u.lower(u.queue[i], fmt.Sprintf("F%d", i))
	}
	u.load()
	return program, nil
}

// Refresh brings the run-time types up to date with the methods that a cell has added, or taken back.
func (l *Linker) Refresh(cell *check.Cell) error {
	for _, named := range cell.Extended {
		if err := l.types.MethodsChanged(named); err != nil {
			return err
		}
	}
	return nil
}

func (u *unit) failure(value any) error {
	message := fmt.Sprintf("the kernel cannot compile this, which is a bug in gokernel: %v", value)
	if refused, ok := value.(refusal); ok {
		message = refused.Error()
	}
	return &source.CompileError{Kind: source.Unsupported, Problems: []source.Problem{{Position: u.cell.Position(u.pos), Message: message}}}
}

func must[T any](result T, err error) T {
	if err != nil {
		panic(refusal{err})
	}
	return result
}

// build has package ssa translate the cell. All that it uses from outside is a package without code.
func (u *unit) build() {
	program := ssa.NewProgram(u.cell.Fset, ssa.BareInits|ssa.BuildSerially)
	u.ssa = program.CreatePackage(u.cell.Package, []*ast.File{u.cell.File}, u.cell.Info, false)
	for _, object := range u.cell.Info.Uses {
		if pkg := object.Pkg(); pkg != nil && program.Package(pkg) == nil {
			program.CreatePackage(pkg, nil, nil, false)
		}
	}
	u.ssa.Build()
}

func (u *unit) entry(decl *ast.FuncDecl, name string) reflect.Value {
	f := u.function(u.ssa.Func(decl.Name.Name))
	f.Name = name
	return (&rt.Closure{Function: f}).Value()
}

// function returns the run-time side of a function with code, which is lowered in its turn.
func (u *unit) function(f *ssa.Function) *rt.Function {
	if u.functions[f] == nil {
		lowered := &rt.Function{Cell: u.cell.Source, Wrapper: f.Syntax() == nil, Type: u.layout(plainSignature(f.Signature))}
		if parent := f.Parent(); parent != nil {
			lowered.Name = strings.TrimPrefix(u.function(parent).Name+".func", ".")
		}
		u.functions[f], u.queue = lowered, append(u.queue, f)
	}
	return u.functions[f]
}

func (u *unit) load() {
	interpreter := yaegi.New(yaegi.Options{Stderr: io.Discard}) // where it would log each panic
	if err := interpreter.Use(yaegi.Exports{"s/s": u.symbols}); err != nil {
		panic(err)
	}
	if _, err := interpreter.Eval(u.text.String()); err != nil {
		panic(err)
	}
	compiled := interpreter.Symbols("main")["main"]
	for i, f := range u.queue {
		u.functions[f].Code = compiled[fmt.Sprintf("F%d", i)]
	}
}

func (u *unit) layout(t types.Type) reflect.Type { return must(u.types.Layout(t)) }

// symbol makes a compiled value known to the text. It must not be a nil pointer, which yaegi takes for a type.
func (u *unit) symbol(value reflect.Value) operand {
	name := fmt.Sprintf("X%d", len(u.symbols))
	u.symbols[name] = value
	return operand{text: "s." + name, typ: value.Type(), fixed: true}
}

func (u *unit) typeName(t reflect.Type) string {
	if u.named[t] == "" {
		name := fmt.Sprintf("T%d", len(u.symbols))
		u.symbols[name], u.named[t] = reflect.Zero(reflect.PointerTo(t)), "s."+name
	}
	return u.named[t]
}
