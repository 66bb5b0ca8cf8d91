package mirror_test

import (
	"fmt"
	"reflect"
	"runtime"
	"runtime/debug"
	"strconv"
	"testing"
)

// churn collects, and then overwrites whatever the collection freed.
func churn() {
	runtime.GC()
	var junk [][]byte
	for size := 8; size <= 512; size += 8 {
		for range 200 {
			b := make([]byte, size)
			for i := range b {
				b[i] = 0xff
			}
			junk = append(junk, b)
		}
	}
	runtime.KeepAlive(junk)
	runtime.GC()
}

// TestCollectorFollowsForgedTypes allocates with each forged type, so that only
// its descriptor tells the collector where the pointers are.
func TestCollectorFollowsForgedTypes(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(5))
	n := newNotebook(t, fixture)
	for name, typeOf := range map[string]func(expr string) reflect.Type{
		"layout":  n.layout,
		"dynamic": func(expr string) reflect.Type { return reflect.TypeOf(n.typ(expr).Box(reflect.Zero(n.layout(expr)))) },
	} {
		nodeType, indexType := typeOf("Node"), typeOf("map[string]*Node")
		newNode := func() *Node { return (*Node)(reflect.New(nodeType).UnsafePointer()) }
		var list *Node
		for i := range 2000 {
			node, leaf := newNode(), reflect.New(nodeType)
			leaf.Elem().Field(0).SetInt(int64(i))
			index := reflect.MakeMap(indexType)
			index.SetMapIndex(reflect.ValueOf(strconv.Itoa(i)), leaf)
			reflect.NewAt(nodeType, reflect.ValueOf(node).UnsafePointer()).Elem().Field(3).Set(index)
			node.Value, node.Next = i, list
			list = node
		}

		// Big is so large that the runtime derives its pointer map on first use.
		bigs := (*[2]Big)(reflect.New(typeOf("[2]Big")).UnsafePointer())
		big := (*Big)(reflect.New(typeOf("Big")).UnsafePointer())
		for i := range big.Cells {
			big.Cells[i].P, bigs[1].Cells[i].P = new(i), new(-i)
		}
		big.Head, big.Tail = new(42), strconv.Itoa(123456789)

		churn()
		length := 0
		for node := list; node != nil && node.Index[strconv.Itoa(node.Value)].Value == node.Value; node = node.Next {
			length++
		}
		agree(t, name, fmt.Sprint(length, *big.Head, " ", big.Tail), "2000 42 123456789")
		for i := range big.Cells {
			if *big.Cells[i].P != i || *bigs[1].Cells[i].P != -i {
				t.Fatalf("%s: cell %d was freed", name, i)
			}
		}
	}
}

func TestValuesOutliveTheirUniverse(t *testing.T) {
	n := newNotebook(t, fixture)
	var twins []any
	originals := samples()
	for _, v := range originals {
		twins = append(twins, n.twin(v))
	}
	*n = notebook{}
	churn()
	for i, v := range originals {
		agree(t, fmt.Sprintf("%T", v), fmt.Sprintf("%v %#[1]v", twins[i]), fmt.Sprintf("%v %#[1]v", v))
	}
}

func TestCollectionDuringACall(t *testing.T) {
	n := newNotebook(t, fixture)
	n.implement(n.method("Point", "Sum"), func(p Point, prefix string, more ...int) string {
		churn()
		return p.Sum(prefix, more...)
	})
	agree(t, "Sum", n.twin(&Label{Circle: &Circle{1, Point{2, 3}}}).(Summer).Sum(strconv.Itoa(1234)+" ", 6, 7), "1234 5 [6 7]")
}
