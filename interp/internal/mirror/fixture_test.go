package mirror_test

// This file is used twice: compiled into the test, and type-checked as a
// notebook's cell. The tests compare the two.

import (
	"bytes"
	"fmt"
	"go/ast"
	"io"
	"net"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"time"
)

type Celsius float64

func (c Celsius) String() string { return fmt.Sprintf("%.1f°C", float64(c)) }

type Point struct{ X, Y int }

func (p Point) Add(q Point) Point { return Point{p.X + q.X, p.Y + q.Y} }
func (p *Point) Scale(k int)      { p.X, p.Y = k*p.X, k*p.Y }
func (p Point) area() int         { return p.X * p.Y }

func (p Point) Sum(prefix string, more ...int) string {
	return fmt.Sprint(prefix, p.X+p.Y, more)
}

type Level int

func (l Level) MarshalText() ([]byte, error) { return []byte("L" + strconv.Itoa(int(l))), nil }

func (l *Level) UnmarshalText(text []byte) error {
	n, err := strconv.Atoi(strings.TrimPrefix(string(text), "L"))
	*l = Level(n)
	return err
}

type Upper string

func (u *Upper) MarshalJSON() ([]byte, error) {
	return []byte(strconv.Quote(strings.ToUpper(string(*u)))), nil
}

type meta struct {
	ID int `json:"id,string"`
}

type Record struct {
	Name   Upper   `json:"name"`
	Temp   Celsius `json:"temp,omitempty"`
	Levels map[Level][]Level
	When   time.Time
	Extra  any
	hidden Celsius
	meta
	*Point
}

type Node struct {
	Value int
	Next  *Node
	Kids  []Node
	Index map[string]*Node
	visit func(Node) *Node
	inbox chan Node
}

type (
	Forest []Tree
	Tree   struct{ Kids Forest }
	State  func() State
	List   []List
	Trie   map[string]Trie
	Loop   *Loop
	Pair   [2]*Pair
	Pipe   <-chan Pipe
	Stamp  time.Time
	Conn   net.TCPConn
	Spot   = Point
	Key    [2]string
)

type Padded struct {
	A int32
	_ int32
	B int64
}

type Big struct {
	Head  *int
	Cells [20000]struct {
		N int
		P *int
	}
	Tail string
}

// An interface holds each of these in its data word.
type (
	Handle struct{ p *int }
	Lazy   func() string
	Set    map[string]bool
	// Spilled is passed on the stack all the same, for its array.
	Spilled struct {
		_ [2]struct{}
		p *int
	}
)

func (h Handle) String() string  { return fmt.Sprint("handle ", *h.p) }
func (l Lazy) String() string    { return l() }
func (s Set) String() string     { return fmt.Sprint("set of ", len(s)) }
func (s Spilled) String() string { return fmt.Sprint("spilled ", *s.p) }

// Wide does not fit in registers, nor do the arguments of its method.
type Wide struct {
	Words [12]string
	Scale float32
}

func (w Wide) Mix(a int8, x float64, words [3]string, p *int) ([2]string, float64) {
	return [2]string{w.Words[a], words[*p]}, x * float64(w.Scale)
}

type NotFound struct{ Name string }

func (e *NotFound) Error() string { return e.Name + " not found" }
func (e *NotFound) Timeout() bool { return true }

type Code int

func (c Code) Error() string        { return "code " + strconv.Itoa(int(c)) }
func (c Code) Is(target error) bool { return target == io.EOF }

type Wrapped struct{ error }

func (w Wrapped) Unwrap() error { return w.error }

type Ints []int

func (h Ints) Len() int           { return len(h) }
func (h Ints) Less(i, j int) bool { return h[i] < h[j] }
func (h Ints) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *Ints) Push(x any)        { *h = append(*h, x.(int)) }

func (h *Ints) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}

type Counter struct {
	N int
	sync.Mutex
}

func (c *Counter) Write(p []byte) (int, error) {
	c.N += len(p)
	return len(p), nil
}

type (
	Circle struct {
		R int
		Point
	}
	Label struct {
		Text string
		*Circle
		Celsius
	}
	Log struct {
		*bytes.Buffer
		fmt.Formatter
	}
	Ident struct {
		Depth int
		*ast.Ident
	}
	Expr      struct{ ast.Expr }
	Described struct{ reflect.Type }
)

type (
	Shape   interface{ area() int }
	Adder   interface{ Add(Point) Point }
	Scaler  interface{ Scale(int) }
	Summer  interface{ Sum(string, ...int) string }
	Timeout interface{ Timeout() bool }
	Framed  struct {
		Width int
		Shape
	}
)
