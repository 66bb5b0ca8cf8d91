package planner

import (
	"encoding/binary"
	"reflect"
)

// A key describes a graph, either exactly, for its Layout, or only in its form, for its plan. Neither has its parameters.
type key struct {
	bytes []byte
	sizes *sizeTable // nil in an exact key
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
	g.key.bytes = g.key.bytes[:0]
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

func (g *Graph) describe(k *key) {
	for i := range g.Nodes {
		n := &g.Nodes[i]
		k.put(int(n.Role)|bit(n.Host)<<2|bit(n.Once)<<3|bit(n.Restorable && k.exact())<<4, int(n.Type), len(n.Shape), len(n.Inputs))
		k.put(n.Inputs...)
		if k.exact() {
			k.put(n.Shape...)
		} else {
			g.describeSizes(k, n)
		}
		if n.Recipe == nil {
			k.put('-')
		} else {
			n.Recipe.describe(k, g, n)
		}
	}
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
	bytes := k.bytes // a local stays in registers
	for _, n := range numbers {
		if uint(n) < 0x80 { // as most are
			bytes = append(bytes, byte(n))
		} else {
			bytes = binary.AppendUvarint(bytes, uint64(n))
		}
	}
	k.bytes = bytes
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
