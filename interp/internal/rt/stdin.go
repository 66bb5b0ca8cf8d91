package rt

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"slices"

	"gokernel/internal/frontend/keyboard"
)

// os.Stdin stays a real file, which a cell may inspect, replace or hand to a child. It gives way
// to the keyboard only where it is read, or passed to compiled code as an io.Reader.
var (
	stdin       = os.Stdin
	readerType  = reflect.TypeFor[io.Reader]()
	readersType = reflect.TypeFor[[]io.Reader]()
)

// typed reads from the keyboard, and an interrupt stops its caller.
type typed struct{ source keyboard.Source }

func (t typed) Read(p []byte) (int, error) {
	f := Innermost()
	if f == nil {
		return t.source(p, nil)
	}
	n, err := t.source(p, f.cancelled())
	if errors.Is(err, context.Canceled) {
		f.stop(false)
	}
	return n, err
}

func orKeyboard(r io.Reader) io.Reader {
	if file, _ := r.(*os.File); file == stdin {
		if source := keyboard.Connected(); source != nil {
			return typed{source}
		}
	}
	return r
}

// Scan stands in for fmt.Scan.
func Scan(a ...any) (int, error) { return fmt.Fscan(orKeyboard(os.Stdin), a...) }

// Scanln stands in for fmt.Scanln.
func Scanln(a ...any) (int, error) { return fmt.Fscanln(orKeyboard(os.Stdin), a...) }

// Scanf stands in for fmt.Scanf.
func Scanf(format string, a ...any) (int, error) {
	return fmt.Fscanf(orKeyboard(os.Stdin), format, a...)
}

// FileRead stands in for File.Read.
func FileRead(file *os.File, p []byte) (int, error) { return orKeyboard(file).Read(p) }

// FileWriteTo stands in for File.WriteTo.
func FileWriteTo(file *os.File, w io.Writer) (int64, error) { return io.Copy(w, orKeyboard(file)) }

// ReadingKeyboard makes a compiled function that takes an io.Reader read the keyboard when it is
// given os.Stdin. It returns any other value as it is.
func ReadingKeyboard(function reflect.Value) reflect.Value {
	takesReader := func(t reflect.Type) bool { return t == readerType || t == readersType }
	if function.Kind() != reflect.Func || !slices.ContainsFunc(slices.Collect(function.Type().Ins()), takesReader) {
		return function
	}
	return reflect.MakeFunc(function.Type(), func(args []reflect.Value) []reflect.Value {
		for i, arg := range args {
			if takesReader(arg.Type()) && !arg.IsNil() {
				args[i] = withKeyboard(arg)
			}
		}
		if function.Type().IsVariadic() {
			return function.CallSlice(args)
		}
		return function.Call(args)
	})
}

func withKeyboard(arg reflect.Value) reflect.Value {
	if arg.Type() == readerType {
		return reflect.ValueOf(new(orKeyboard(arg.Interface().(io.Reader)))).Elem()
	}
	readers := slices.Clone(arg.Interface().([]io.Reader))
	for i, r := range readers {
		readers[i] = orKeyboard(r)
	}
	return reflect.ValueOf(readers)
}
