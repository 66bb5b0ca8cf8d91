package torch

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"gokernel/internal/files/format"
)

// A pickle is a program for a stack machine, whose instructions build values and call Python's functions.
// Here a call is only noted, in an object. The other values are nil, bool, int64, *big.Int, float64,
// string (for bytes too), global, and what the unpickler's persistent function returns.
//
// The pickle package of gopickle is not used: it allocates any length that a file claims, which ends the
// process, and refuses the OrderedDicts of Python 2.

// A global names a class or a function.
type global struct{ module, name string }

// An object is a container, or the result of a call. Objects may be shared, and may contain themselves.
type object struct {
	class global  // or the function that was called; empty if the result of another call was
	args  *object // a tuple, or nil
	items []any   // of a tuple or a list
	pairs []any   // of a dictionary: key, value, key, value
	state any     // usually a dictionary of attributes
}

var (
	tupleClass = global{"builtins", "tuple"}
	listClass  = global{"builtins", "list"}
	dictClass  = global{"builtins", "dict"}
	setClass   = global{"builtins", "set"}
)

// itemsOf gives nil unless v is an object.
func itemsOf(v any) []any {
	if o, ok := v.(*object); ok && o != nil {
		return o.items
	}
	return nil
}

// at gives nil for an index past the end.
func at(items []any, i int) any {
	if i < len(items) {
		return items[i]
	}
	return nil
}

// arg gives nil for an argument that is absent.
func (o *object) arg(i int) any { return at(itemsOf(o.args), i) }

const (
	// mostInstructions and mostObjects are enough for a quarter of a million tensors.
	mostInstructions, mostObjects = 1 << 24, 1 << 21
	// longestName bounds the cost of looking up a name that the pickle repeats by reference.
	longestName = 1024
	// Free memory is checked once in checkInterval steps, each of which may take bytesPerStep.
	checkInterval, bytesPerStep = 1 << 16, 256
)

// An unpickler reads the pickles of one stream. After its first error it reads only zeros.
type unpickler struct {
	r            *bufio.Reader
	left         int64 // bytes of the stream
	persistent   func(id []any) (any, error)
	limit        int // of instructions
	instructions int
	objects      int
	err          error

	stack []any
	marks []int // heights of the stack
	memo  map[uint64]any
}

func newUnpickler(r io.Reader, size int64, persistent func(id []any) (any, error)) *unpickler {
	return &unpickler{r: bufio.NewReader(r), left: size, persistent: persistent, limit: mostInstructions}
}

// load returns the value of the next pickle, which has protocol 2 to 5.
func (u *unpickler) load() any {
	u.stack, u.marks, u.memo = nil, nil, map[uint64]any{}
	for u.err == nil {
		u.instructions++
		if u.instructions > u.limit {
			u.fail(fmt.Errorf("its pickle has more than %d instructions, which is the limit; save long lists as tensors", u.limit))
		} else if u.instructions%checkInterval == 0 {
			u.fail(format.CheckMemory(checkInterval*bytesPerStep + 32*int64(len(u.stack)+len(u.memo))))
		}
		opcode := byte(u.unsigned(1))
		if opcode == '.' { // STOP
			return u.pop()
		}
		u.execute(opcode)
	}
	return nil
}

// execute does one instruction. The comments give the names that Python's pickletools has for them.
func (u *unpickler) execute(opcode byte) {
	switch opcode {
	case 0x80: // PROTO
		u.unsigned(1)
	case 0x95: // FRAME
		u.unsigned(8)
	case 0x98: // READONLY_BUFFER

	case 'N': // NONE
		u.push(nil)
	case 0x88, 0x89: // NEWTRUE, NEWFALSE
		u.push(opcode == 0x88)
	case 'K': // BININT1
		u.push(int64(u.unsigned(1)))
	case 'M': // BININT2
		u.push(int64(u.unsigned(2)))
	case 'J': // BININT
		u.push(int64(int32(u.unsigned(4))))
	case 'I': // INT, with which Python 2 wrote 64 bits
		n, err := strconv.ParseInt(u.line(), 10, 64)
		u.require(err == nil, "has a malformed integer")
		u.push(n)
	case 0x8a: // LONG1
		u.push(long(u.text(1)))
	case 0x8b: // LONG4
		u.push(long(u.text(4)))
	case 'G': // BINFLOAT
		u.push(math.Float64frombits(binary.BigEndian.Uint64(u.fixed(8))))
	case 'U', 'C', 0x8c: // SHORT_BINSTRING, SHORT_BINBYTES, SHORT_BINUNICODE
		u.push(u.text(1))
	case 'T', 'B', 'X': // BINSTRING, BINBYTES, BINUNICODE
		u.push(u.text(4))
	case 0x8d, 0x8e, 0x96: // BINUNICODE8, BINBYTES8, BYTEARRAY8
		u.push(u.text(8))

	case '(': // MARK
		u.marks = append(u.marks, len(u.stack))
	case '0': // POP
		u.pop()
	case '1': // POP_MARK
		u.popMarked()
	case '2': // DUP
		u.push(u.top())
	case 'q': // BINPUT
		u.memo[u.unsigned(1)] = u.top()
	case 'r': // LONG_BINPUT
		u.memo[u.unsigned(4)] = u.top()
	case 0x94: // MEMOIZE
		u.memo[uint64(len(u.memo))] = u.top()
	case 'h': // BINGET
		u.recall(u.unsigned(1))
	case 'j': // LONG_BINGET
		u.recall(u.unsigned(4))

	case ')': // EMPTY_TUPLE
		u.pushNew(&object{class: tupleClass})
	case 0x85, 0x86, 0x87: // TUPLE1, TUPLE2, TUPLE3
		u.pushNew(&object{class: tupleClass, items: u.popLast(int(opcode - 0x84))})
	case 't': // TUPLE
		u.pushNew(&object{class: tupleClass, items: u.popMarked()})
	case ']': // EMPTY_LIST
		u.pushNew(&object{class: listClass})
	case '}': // EMPTY_DICT
		u.pushNew(&object{class: dictClass})
	case 0x8f: // EMPTY_SET
		u.pushNew(&object{class: setClass})
	case 0x91: // FROZENSET
		u.pushNew(&object{class: setClass, items: u.popMarked()})
	case 'a': // APPEND
		u.addItems(u.popLast(1))
	case 'e', 0x90: // APPENDS, ADDITEMS
		u.addItems(u.popMarked())
	case 's': // SETITEM
		u.addPairs(u.popLast(2))
	case 'u': // SETITEMS
		u.addPairs(u.popMarked())

	case 'c': // GLOBAL
		u.pushGlobal(u.line(), u.line())
	case 0x93: // STACK_GLOBAL
		names := u.popLast(2)
		u.pushGlobal(names[0], names[1])
	case 'R', 0x81: // REDUCE, NEWOBJ
		call := u.popLast(2)
		u.pushNew(called(call[0], call[1]))
	case 0x92: // NEWOBJ_EX
		call := u.popLast(3)
		u.pushNew(called(call[0], call[1]))
	case 'o': // OBJ, for the old classes of Python 2
		call := u.popMarked()
		u.pushNew(called(at(call, 0), &object{class: tupleClass, items: call[min(1, len(call)):]}))
	case 'b': // BUILD
		state := u.pop()
		u.mutable().state = state
	case 'Q': // BINPERSID
		value, err := u.persistent(itemsOf(u.pop()))
		u.fail(err)
		u.push(value)

	default:
		u.fail(fmt.Errorf("the file is corrupt, or was saved with a pickle_protocol below 2: its pickle has the instruction %#02x", opcode))
	}
}

func called(function, args any) *object {
	o := &object{}
	o.class, _ = function.(global)
	if tuple, ok := args.(*object); ok && tuple.class == tupleClass {
		o.args = tuple
	}
	return o
}

// long reads a little-endian integer in two's complement.
func long(text string) any {
	b := []byte(text)
	slices.Reverse(b)
	n := new(big.Int).SetBytes(b)
	if len(b) > 0 && b[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(b))))
	}
	if n.IsInt64() {
		return n.Int64()
	}
	return n
}

func (u *unpickler) fail(err error) {
	if u.err == nil {
		u.err = err
	}
}

func (u *unpickler) require(ok bool, otherwise string) bool {
	if !ok {
		u.fail(fmt.Errorf("the file is corrupt: its pickle %s", otherwise))
	}
	return ok
}

// fixed reads up to 8 bytes, which last until the next read.
func (u *unpickler) fixed(n int) []byte {
	b, err := u.r.Peek(n)
	u.fail(format.DecodeError("its pickle", err))
	if u.err != nil {
		return make([]byte, n)
	}
	_, _ = u.r.Discard(n) // they are in the buffer
	u.left -= int64(n)
	return b
}

func (u *unpickler) unsigned(size int) uint64 {
	var b [8]byte
	copy(b[:], u.fixed(size))
	return binary.LittleEndian.Uint64(b[:])
}

// text reads a length of that size, and then as many bytes.
func (u *unpickler) text(lengthSize int) string {
	n := u.unsigned(lengthSize)
	if n > uint64(max(u.left, 0)) {
		u.fail(fmt.Errorf("the file is truncated or corrupt: a string in its pickle needs %d bytes, and %d are left", n, u.left))
	}
	if u.err == nil {
		u.fail(format.CheckMemory(int64(n)))
	}
	if u.err != nil {
		return ""
	}
	var text strings.Builder
	text.Grow(int(n))
	_, err := io.CopyN(&text, u.r, int64(n))
	u.fail(format.DecodeError("its pickle", err))
	u.left -= int64(n)
	return text.String()
}

func (u *unpickler) line() string {
	b, err := u.r.ReadSlice('\n')
	u.fail(format.DecodeError("its pickle", err))
	u.left -= int64(len(b))
	return strings.TrimSuffix(string(b), "\n")
}

func (u *unpickler) push(v any) { u.stack = append(u.stack, v) }

func (u *unpickler) pushNew(o *object) {
	u.objects++
	if u.objects > mostObjects {
		u.fail(fmt.Errorf("its pickle has more than %d objects, which is the limit; save long lists as tensors", mostObjects))
	}
	u.push(o)
}

func (u *unpickler) pushGlobal(module, name any) {
	m, isModule := module.(string)
	n, isName := name.(string)
	u.require(isModule && isName && len(m)+len(n) <= longestName, "has a malformed name of a class")
	u.push(global{m, n})
}

func (u *unpickler) recall(key uint64) {
	v, ok := u.memo[key]
	u.require(ok, "refers to a value that it has not made")
	u.push(v)
}

// has requires n values above the last mark.
func (u *unpickler) has(n int) bool {
	floor := 0
	if len(u.marks) > 0 {
		floor = u.marks[len(u.marks)-1]
	}
	return u.require(len(u.stack)-floor >= n, "uses a value that it has not made")
}

func (u *unpickler) top() any {
	if !u.has(1) {
		return nil
	}
	return u.stack[len(u.stack)-1]
}

func (u *unpickler) pop() any { return u.popLast(1)[0] }

func (u *unpickler) popLast(n int) []any {
	values := make([]any, n)
	if u.has(n) {
		copy(values, u.stack[len(u.stack)-n:])
		u.stack = u.stack[:len(u.stack)-n]
	}
	return values
}

func (u *unpickler) popMarked() []any {
	if !u.require(len(u.marks) > 0, "ends a list that it has not begun") {
		return nil
	}
	height := u.marks[len(u.marks)-1]
	u.marks = u.marks[:len(u.marks)-1]
	return u.popLast(len(u.stack) - height)
}

// mutable gives the top of the stack, to be changed. Since tuples cannot be, a call is never among its own arguments.
func (u *unpickler) mutable() *object {
	o, ok := u.top().(*object)
	if !u.require(ok && o.class != tupleClass, "changes a value that cannot change") {
		return &object{}
	}
	return o
}

func (u *unpickler) addItems(items []any) {
	o := u.mutable()
	o.items = append(o.items, items...)
}

func (u *unpickler) addPairs(pairs []any) {
	o := u.mutable()
	if u.require(len(pairs)%2 == 0, "has a key without a value") {
		o.pairs = append(o.pairs, pairs...)
	}
}
