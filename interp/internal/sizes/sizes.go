// Package sizes knows how much memory compiled functions are about to take. Go ends the process when
// an allocation fails, so a call that cannot fit panics beforehand with an out-of-memory error.
//
// Sizes are floats here, which do not overflow. They count only what can be far larger than the arguments.
package sizes

import (
	"math"
	"reflect"
	"regexp"
	"runtime"
	"slices"

	"gokernel/internal/memory"
)

// A rule gives the bytes that a call of any of its functions takes.
type rule struct {
	bytes     func(arguments) float64
	functions []any
}

// Guarded gives stand-ins that check a call's size first, by the full names of their functions.
func Guarded() map[string]any {
	standIns := map[string]any{}
	for _, r := range slices.Concat(matrixRules, searchRules, otherRules) {
		for _, function := range r.functions {
			compiled := reflect.ValueOf(function)
			call := compiled.Call
			if compiled.Type().IsVariadic() {
				call = compiled.CallSlice
			}
			standIns[fullName(compiled)] = reflect.MakeFunc(compiled.Type(), func(in []reflect.Value) []reflect.Value {
				check(r.bytes(in))
				return call(in)
			}).Interface()
		}
	}
	return standIns
}

var pointerMethod = regexp.MustCompile(`^(.*)\.\(\*(\w+)\)`)

// fullName spells a function, or a method of a pointer, as go/types does.
func fullName(function reflect.Value) string {
	return pointerMethod.ReplaceAllString(runtime.FuncForPC(function.Pointer()).Name(), "(*$1.$2)")
}

func check(bytes float64) {
	err := memory.CheckHeapRoom(int64(min(bytes, math.MaxInt64/2)))
	if err != nil {
		panic(err)
	}
}

// The arguments of a method start with its receiver.
type arguments []reflect.Value

// count gives an integer, or the length of a slice or a string. One that is negative is left for the function to refuse.
func (a arguments) count(i int) float64 {
	if a[i].CanInt() {
		return float64(max(a[i].Int(), 0))
	}
	return float64(a[i].Len())
}

// product is the rule of a function that takes so many bytes for each combination of some counts.
func product(bytes float64, counts ...int) func(arguments) float64 {
	return func(a arguments) float64 {
		total := bytes
		for _, i := range counts {
			total *= a.count(i)
		}
		return total
	}
}
