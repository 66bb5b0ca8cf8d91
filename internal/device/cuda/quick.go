package cuda

/*
#include <stdint.h>

typedef uintptr_t word;
typedef struct { word at[11]; } arguments;

// A function ignores the arguments that it does not have.
static int call_quickly(word function, arguments a) {
	return ((int (*)(word, word, word, word, word, word, word, word, word, word, word))function)(
		a.at[0], a.at[1], a.at[2], a.at[3], a.at[4], a.at[5], a.at[6], a.at[7], a.at[8], a.at[9], a.at[10]);
}
*/
import "C"

import "fmt"

// A quickCall is a function that each step needs. It is looked up once, and called through cgo, which allocates nothing.
type quickCall struct {
	lib     *library
	name    string
	address uintptr
	missing error
}

func (l *library) quick(name string) quickCall {
	address, err := l.Symbol(name)
	return quickCall{l, name, address, err}
}

// call is library.call, for arguments that are no Go pointers, or that the caller keeps in place.
func (q *quickCall) call(args ...uintptr) error {
	if q.missing != nil {
		return q.missing
	}
	var words C.arguments
	for i, arg := range args {
		words.at[i] = C.word(arg)
	}
	if status := C.call_quickly(C.word(q.address), words); status != 0 {
		return fmt.Errorf("%s: %w", q.name, q.lib.describe(int32(status)))
	}
	return nil
}
