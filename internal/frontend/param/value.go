package param

import (
	"encoding/csv"
	"errors"
	"fmt"
	"go/types"
	"reflect"
	"strings"
	"time"
)

// A Value is a parsed setting, already checked against its type.
type Value struct {
	scalar   any // the widest Go type of its kind, or nil for a list
	elements []Value
}

// Store puts the value in a variable of that type.
func (v Value) Store(variable reflect.Value) {
	if v.scalar != nil {
		variable.Set(reflect.ValueOf(v.scalar).Convert(variable.Type()))
		return
	}
	if variable.Kind() == reflect.Slice {
		variable.Set(reflect.MakeSlice(variable.Type(), len(v.elements), len(v.elements)))
	}
	for i, element := range v.elements {
		element.Store(variable.Index(i))
	}
}

// Constants lists the constants of a named type, whose names can stand for their values.
type Constants func(*types.Named) []*types.Const

// Parse reads text as a value of type t.
func Parse(text string, t types.Type, constants Constants) (Value, error) {
	switch list := t.Underlying().(type) {
	case *types.Slice:
		if isScalar(list.Elem()) {
			return parseList(text, list.Elem(), anyLength, constants)
		}
	case *types.Array:
		if isScalar(list.Elem()) {
			return parseList(text, list.Elem(), list.Len(), constants)
		}
	}
	if !isScalar(t) {
		return Value{}, errors.New("only numbers, strings, booleans, durations, and slices and arrays of those can be set")
	}
	scalar, err := parseScalar(text, t, constants)
	return Value{scalar: scalar}, err
}

func isScalar(t types.Type) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&types.IsConstType != 0
}

const anyLength = -1

func parseList(text string, element types.Type, length int64, constants Constants) (list Value, err error) {
	items, err := splitList(text)
	if err != nil {
		return Value{}, err
	}
	if length != anyLength && int64(len(items)) != length {
		return Value{}, fmt.Errorf("want %d values with commas between them, and %q has %d", length, text, len(items))
	}
	for _, item := range items {
		scalar, err := parseScalar(item, element, constants)
		if err != nil {
			return Value{}, err
		}
		list.elements = append(list.elements, Value{scalar: scalar})
	}
	return list, nil
}

// splitList reads a row of CSV, which may be in square brackets.
func splitList(text string) ([]string, error) {
	row := strings.TrimSpace(text)
	if strings.HasPrefix(row, "[") && strings.HasSuffix(row, "]") {
		row = strings.TrimSpace(row[1 : len(row)-1])
	}
	if row == "" {
		return nil, nil
	}
	reader := csv.NewReader(strings.NewReader(row))
	reader.TrimLeadingSpace = true
	rows, err := reader.ReadAll()
	if err != nil || len(rows) != 1 {
		return nil, fmt.Errorf(`%q is not a list such as a,b,"c,d"`, text)
	}
	return rows[0], nil
}

func parseScalar(text string, t types.Type, constants Constants) (any, error) {
	basic := t.Underlying().(*types.Basic)
	named, ok := types.Unalias(t).(*types.Named)
	if !ok {
		return parseBasic(text, basic)
	}
	if types.TypeString(named, nil) == "time.Duration" {
		duration, err := time.ParseDuration(strings.TrimSpace(text))
		if err != nil {
			return nil, fmt.Errorf("%q is not a duration such as 90s or 1h30m", text)
		}
		return duration, nil
	}
	var names []string
	for _, c := range constants(named) {
		if text == c.Name() || text == c.Pkg().Name()+"."+c.Name() {
			return constantValue(c.Val(), basic), nil
		}
		names = append(names, c.Name())
	}
	scalar, err := parseBasic(text, basic)
	if err != nil && len(names) > 0 {
		err = fmt.Errorf("%w, and is none of %s", err, strings.Join(names, ", "))
	}
	return scalar, err
}
