package interp

import (
	"errors"
	"fmt"
	"go/ast"
	"go/types"
	"reflect"
	"slices"
	"strings"

	"gokernel/internal/frontend/param"
	"gokernel/interp/internal/check"
	"gokernel/interp/internal/rt"
	"gokernel/interp/internal/source"
)

// Set gives variables new values, which are parsed according to their types. If one does not fit, it sets none.
func (n *Notebook) Set(settings []param.Setting) error {
	values, err := n.parseSettings(settings)
	if err != nil {
		return err
	}
	memory := make([]reflect.Value, len(settings))
	for i, setting := range settings {
		if memory[i], err = n.linker.Variable(n.names.Lookup(setting.Name)); err != nil {
			return err
		}
	}
	n.noteChange(false)
	rt.Inspect(func() {
		for i, value := range values {
			value.Store(memory[i])
		}
	})
	return nil
}

func (n *Notebook) parseSettings(settings []param.Setting) (values []param.Value, err error) {
	for _, setting := range settings {
		value, problem := n.parseSetting(setting)
		values, err = append(values, value), errors.Join(err, problem)
	}
	return values, err
}

func (n *Notebook) parseSetting(setting param.Setting) (param.Value, error) {
	switch object := n.names.Lookup(setting.Name).(type) {
	case nil:
		return param.Value{}, fmt.Errorf("%s is not defined", setting.Name)
	case *types.Const:
		return param.Value{}, fmt.Errorf("%s is a constant: declare it with := or var to make it a parameter", setting.Name)
	case *types.Var:
		value, err := param.Parse(setting.Value, object.Type(), n.constantsOf)
		if err != nil {
			name := types.TypeString(object.Type(), (*types.Package).Name)
			err = fmt.Errorf("%s has the type %s: %w", setting.Name, strings.ReplaceAll(name, "main.", ""), err)
		}
		return value, err
	}
	return param.Value{}, fmt.Errorf("%s is not a variable", setting.Name)
}

// constantsOf looks in the notebook, and in the type's own package.
func (n *Notebook) constantsOf(t *types.Named) (constants []*types.Const) {
	objects, scope := n.names.Objects(), t.Obj().Pkg().Scope()
	for _, name := range scope.Names() {
		if object := scope.Lookup(name); object.Exported() && !slices.Contains(objects, object) {
			objects = append(objects, object)
		}
	}
	for _, object := range objects {
		if c, ok := object.(*types.Const); ok && types.Identical(c.Type(), t) {
			constants = append(constants, c)
		}
	}
	return constants
}

// CheckSettings says, without running anything, whether settings will suit the variables that the
// pieces of code in declaring declare, once the pieces in before have run. It warns of values that
// declaring computes from a variable before it is set. Code that does not compile leaves it with no objection.
func CheckSettings(before, declaring []string, settings []param.Setting) (warnings []string, err error) {
	n, err := New()
	if err != nil {
		return nil, err
	}
	var declared []string
	for i, code := range slices.Concat(before, declaring) {
		cell, err := n.names.Check(&source.Cell{Number: i + 1, Text: code}, nil)
		if err != nil {
			return nil, nil // it may compile after a %cd; if not, running it reports that best
		}
		cell.Commit()
		for _, variable := range slices.Concat(cell.Declared...) {
			if n.names.Declare(variable); i >= len(before) {
				declared = append(declared, variable.Name())
			}
		}
		if i >= len(before) {
			warnings = append(warnings, n.earlyReads(cell, settings)...)
		}
	}
	for _, setting := range settings {
		_, problem := n.parseSetting(setting)
		switch n.names.Lookup(setting.Name).(type) {
		case nil, *types.Var:
			if !slices.Contains(declared, setting.Name) {
				problem = unknownParameter(setting.Name, declared)
			}
		}
		err = errors.Join(err, problem)
	}
	return warnings, err
}

func unknownParameter(name string, declared []string) error {
	if len(declared) == 0 {
		return fmt.Errorf("there is no parameter %s: the parameters cell declares no variables", name)
	}
	return fmt.Errorf("there is no parameter %s: the parameters cell declares %s", name, strings.Join(declared, ", "))
}

// earlyReads finds the set variables that the cell's own statements mention.
func (n *Notebook) earlyReads(cell *check.Cell, settings []param.Setting) (warnings []string) {
	read := map[types.Object]bool{}
	var visit func(ast.Node) bool
	visit = func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncLit: // it will see the new value
			return false
		case *ast.AssignStmt:
			for _, value := range node.Rhs {
				ast.Inspect(value, visit)
			}
			return false
		case *ast.Ident:
			read[cell.Info.Uses[node]] = true
		}
		return true
	}
	ast.Inspect(cell.Body, visit)
	for _, setting := range settings {
		if variable := n.names.Lookup(setting.Name); variable != nil && read[variable] {
			warnings = append(warnings, fmt.Sprintf("the parameters cell itself uses %s, and there it has its default value. "+
				"Move what depends on it to a later cell.", setting.Name))
		}
	}
	return warnings
}
