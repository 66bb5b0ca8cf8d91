package planner

import (
	"bytes"
	"encoding/binary"
	"reflect"
	"slices"
	"unsafe"

	"gokernel/internal/device/op"
)

// A key describes a graph, either exactly, for its Layout, or only in its form, for its plan. Neither has its parameters.
type key struct {
	bytes []byte
	sizes *sizeTable // nil in an exact key
	// recipes is where each node's recipe begins in bytes.
	recipes []int
}

// A sizeTable numbers the distinct sizes in a graph: its lengths, its strides and its views' steps.
// A plan names a size by its number, so it serves every graph whose sizes are equal in the same places.
type sizeTable struct {
	values  []int
	numbers map[int]int
}

func (t *sizeTable) number(size int) int {
	number, known := t.numbers[size]
	if !known {
		number = len(t.values)
		t.values, t.numbers[size] = append(t.values, size), number
	}
	return number
}

// exactKey is good until its next call.
func (g *Graph) exactKey() []byte {
	g.key.bytes, g.key.recipes = g.key.bytes[:0], g.key.recipes[:0]
	g.describe(&g.key)
	return g.key.bytes
}

func (g *Graph) formKey() (string, *sizeTable) {
	k := key{sizes: &sizeTable{numbers: map[int]int{}}}
	k.sizes.number(0) // the offset in an array of one element
	k.sizes.number(1) // an axis of length 1 needs no index, so 1 is unlike any other size
	k.put(g.FlopsPerByte)
	g.describe(&k)
	return string(k.bytes), k.sizes
}

// describe is a large part of a small solver's time, so it writes whole words, and only the shapes that change.
func (g *Graph) describe(k *key) {
	var shape []int
	for i := range g.Nodes {
		n := &g.Nodes[i]
		reshapes := k.exact() && !slices.Equal(n.Shape, shape)
		flags := int(n.Role) | bit(n.Host)<<2 | bit(n.Once)<<3 | bit(n.Restorable && k.exact())<<4 | bit(reshapes)<<5 | bit(n.Recipe == nil)<<6
		k.word(uint64(flags) | uint64(n.Type)<<8 | uint64(len(n.Shape))<<16 | uint64(len(n.Inputs))<<40)
		for _, input := range n.Inputs {
			k.bytes = binary.LittleEndian.AppendUint32(k.bytes, uint32(input))
		}
		if reshapes {
			shape = n.Shape
			k.put(shape...)
		} else if !k.exact() {
			g.describeSizes(k, n)
		}
		k.recipes = append(k.recipes, len(k.bytes))
		if n.Recipe != nil {
			n.Recipe.describe(k, g, n)
		}
	}
}

// Rebind gives a pending node another recipe for the same inputs. See Cache.FindAgain.
func (g *Graph) Rebind(value int, r Recipe) {
	n := &g.Nodes[value]
	old := n.Recipe
	n.Recipe = r
	if g.found.layout == nil || plainlyAlike(old, r) {
		return
	}
	k, end := &g.key, len(g.key.bytes)
	r.describe(k, g, n)
	if !bytes.HasPrefix(k.bytes[k.recipes[value]:end], k.bytes[end:]) { // no recipe's key begins with another's
		g.found.layout = nil
	}
	k.bytes = k.bytes[:end]
}

// plainlyAlike reports whether two recipes are sure to have one key.
func plainlyAlike(a, b Recipe) bool {
	switch a := a.(type) {
	case Constant:
		_, ok := b.(Constant)
		return ok
	case View:
		b, ok := b.(View)
		return ok && len(a.Axes) == len(b.Axes) && (len(a.Axes) == 0 || &a.Axes[0] == &b.Axes[0])
	}
	return false
}

// describeSizes adds all that a plan may ask about a node's sizes.
func (g *Graph) describeSizes(k *key, n *Node) {
	for axis, length := range n.Shape {
		k.size(length)
		k.size(Elements(n.Shape[axis:]))
	}
	for _, input := range n.Inputs {
		k.put(bit(IsPatch(g.Nodes[input].Len(), n.Len())), bit(IsPatch(n.Len(), g.Nodes[input].Len())))
	}
}

func (k *key) exact() bool { return k.sizes == nil }

func (k *key) size(n int) {
	if !k.exact() {
		n = k.sizes.number(n)
	}
	k.put(n)
}

func (k *key) put(numbers ...int) {
	text := k.bytes // a local stays in registers
	for _, n := range numbers {
		if uint(n) < 0x80 { // as most are
			text = append(text, byte(n))
		} else {
			text = binary.AppendUvarint(text, uint64(n))
		}
	}
	k.bytes = text
}

func (k *key) word(w uint64) { k.bytes = binary.LittleEndian.AppendUint64(k.bytes, w) }

// operation adds a letter and an entry of the table of operations, by its address, which never changes.
func (k *key) operation(letter byte, o *op.Op) {
	k.word(uint64(letter) | uint64(uintptr(unsafe.Pointer(o)))<<8)
}

func (k *key) name(name string) { k.bytes = append(append(k.bytes, name...), 0) }

// fields adds every field of a spec, so that none can be forgotten.
func (k *key) fields(v reflect.Value) {
	switch v.Kind() {
	case reflect.Struct:
		for i := range v.NumField() {
			k.fields(v.Field(i))
		}
	case reflect.Slice, reflect.Array:
		k.put(v.Len())
		for i := range v.Len() {
			k.fields(v.Index(i))
		}
	case reflect.Bool:
		k.put(bit(v.Bool()))
	case reflect.Uint8:
		k.put(int(v.Uint()))
	default:
		k.put(int(v.Int())) // and panics for a kind that needs a case here
	}
}

func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}
