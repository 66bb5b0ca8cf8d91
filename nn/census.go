package nn

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unsafe"

	"gokernel/tensor"
)

type named struct {
	*Param
	name string
}

// A census is what a walk through a model has found, in the order of its fields.
type census struct {
	op       string
	params   []named
	dropouts []*dropout
	repeats  []string // the names of what had been reached before
	seen     map[visit]bool

	// The rest is for files.
	optimizers []namedOptimizer
	refused    []string // the entries of the argument that a file cannot keep, with their types
	leftOut    []string // the fields that a file does not keep, of structs that have an optimiser
	finds      int      // counts layers, parameters and optimisers, each time that they are reached
	depth      int      // in structs
}

type namedOptimizer struct {
	*Optimizer
	name string
}

type visit struct {
	address unsafe.Pointer
	t       reflect.Type
	length  int
}

func survey(op string, model any) *census {
	c := &census{op: op, seen: map[visit]bool{}}
	c.walk(reflect.ValueOf(model), "")
	return c
}

var (
	paramType     = reflect.TypeFor[Param]()
	optimizerType = reflect.TypeFor[Optimizer]()
	dropoutType   = reflect.TypeFor[dropout]()
)

// walk only reads, which reflect allows of unexported fields too.
func (c *census) walk(v reflect.Value, name string) {
	if !v.IsValid() {
		return
	}
	if v.Kind() != reflect.Func && v.Type().Implements(reflect.TypeFor[Layer]()) { // a Func may hide parameters
		c.finds++
	}
	if !mayLead(v.Type(), map[reflect.Type]bool{}) {
		return
	}
	switch v.Kind() {
	case reflect.Interface, reflect.Pointer:
		if v.Kind() == reflect.Interface || !v.IsNil() && c.firstVisit(v, 0, name) {
			c.walk(v.Elem(), name)
		}
	case reflect.Struct:
		c.fields(v, name)
	case reflect.Slice, reflect.Array:
		if v.Kind() == reflect.Array || v.Len() > 0 && c.firstVisit(v, v.Len(), name) {
			for i := range v.Len() {
				c.entry(v.Index(i), join(name, strconv.Itoa(i)))
			}
		}
	case reflect.Map:
		if v.Len() > 0 && c.firstVisit(v, 0, name) {
			keys := v.MapKeys()
			slices.SortFunc(keys, func(a, b reflect.Value) int { return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
			for _, key := range keys {
				c.entry(v.MapIndex(key), join(name, fmt.Sprint(key)))
			}
		}
	}
}

// barren walks v, and reports whether it has nothing of a model.
func (c *census) barren(v reflect.Value, name string) bool {
	before := c.finds
	c.walk(v, name)
	return c.finds == before
}

// entry walks an element of a map, a slice or an array. One of type any, outside every struct, was put there
// to be saved. Those inside a struct may be a model's settings or data.
func (c *census) entry(v reflect.Value, name string) {
	refused := len(c.refused)
	if c.barren(v, name) && c.depth == 0 && v.Kind() == reflect.Interface && v.Type().NumMethod() == 0 {
		c.refused = append(c.refused[:refused], fmt.Sprintf("%q (%s)", name, typeName(v.Elem())))
	}
}

func typeName(v reflect.Value) string {
	switch {
	case !v.IsValid(), v.Kind() == reflect.Pointer && v.IsNil():
		return "nil"
	case reflect.Indirect(v).Kind() == reflect.Struct && reflect.Indirect(v).Type().Name() == "":
		return "a struct"
	}
	return v.Type().String()
}

func (c *census) fields(v reflect.Value, name string) {
	switch v.Type() {
	case paramType:
		c.add(v, cmp.Or(name, "weight"))
		return
	case optimizerType:
		c.addOptimizer(v, name)
		return
	case dropoutType:
		c.dropouts = append(c.dropouts, (*dropout)(v.Addr().UnsafePointer()))
		return
	}
	var plain []string
	hasOptimizer := false
	c.depth++
	for field, value := range v.Fields() {
		path := join(name, snakeCase(field.Name))
		if field.Anonymous && field.Type != optimizerType && field.Type != reflect.PointerTo(optimizerType) {
			path = name
		}
		optimizers := len(c.optimizers)
		if c.barren(value, path) && isData(value) {
			plain = append(plain, join(name, snakeCase(field.Name)))
		}
		hasOptimizer = hasOptimizer || len(c.optimizers) > optimizers
	}
	c.depth--
	if hasOptimizer {
		c.leftOut = append(c.leftOut, plain...)
	}
}

// isData is false of code, and of a place that is empty.
func isData(v reflect.Value) bool {
	switch v.Kind() {
	case reflect.Func, reflect.Chan:
		return false
	case reflect.Pointer, reflect.Interface, reflect.Slice, reflect.Map:
		return !v.IsNil()
	}
	return true
}

func (c *census) addOptimizer(v reflect.Value, name string) {
	if !v.CanAddr() {
		c.refused = append(c.refused, fmt.Sprintf("%q (a copy of an optimiser, and not a pointer)", name))
		c.finds++
		return
	}
	o := (*Optimizer)(v.Addr().UnsafePointer())
	if !o.made() {
		return
	}
	c.finds++
	if !slices.ContainsFunc(c.optimizers, func(other namedOptimizer) bool { return other.Optimizer == o }) {
		c.optimizers = append(c.optimizers, namedOptimizer{o, name})
	}
}

func (c *census) add(v reflect.Value, name string) {
	if !v.CanAddr() {
		panic(misuse(c.op, "%s is a copy of a parameter; keep a *nn.Param", name))
	}
	c.finds++
	p := (*Param)(v.Addr().UnsafePointer())
	if key := (visit{address: unsafe.Pointer(p)}); !c.seen[key] {
		p.current(c.op)
		c.seen[key], c.params = true, append(c.params, named{p, name})
	}
}

func (c *census) firstVisit(v reflect.Value, length int, name string) bool {
	key := visit{v.UnsafePointer(), v.Type(), length}
	if c.seen[key] {
		c.repeats = append(c.repeats, name)
		c.finds++
		return false
	}
	c.seen[key] = true
	return true
}

func (c *census) distinctlyNamed() []named {
	taken := map[string]bool{}
	for _, p := range c.params {
		if taken[p.name] {
			panic(misuse(c.op, "two parameters are named %q; rename a field, or name one that is embedded", p.name))
		}
		taken[p.name] = true
	}
	return c.params
}

// mayLead spares the walk a model's data, and the workings of tensors.
func mayLead(t reflect.Type, seen map[reflect.Type]bool) bool {
	if seen[t] || t == reflect.TypeFor[tensor.Tensor]() {
		return false
	}
	switch seen[t] = true; t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		return mayLead(t.Elem(), seen)
	case reflect.Struct:
		for field := range t.Fields() {
			if t == paramType || t == optimizerType || t == dropoutType || mayLead(field.Type, seen) {
				return true
			}
		}
	}
	return t.Kind() == reflect.Interface
}

func join(prefix, name string) string {
	if prefix == "" {
		return name
	}
	return prefix + "." + name
}

// snakeCase turns RunningMean into running_mean, and PSFScale into psf_scale.
func snakeCase(name string) string {
	var text strings.Builder
	letters := []rune(name)
	for i, letter := range letters {
		if i > 0 && unicode.IsUpper(letter) && letters[i-1] != '_' &&
			(!unicode.IsUpper(letters[i-1]) || i+1 < len(letters) && unicode.IsLower(letters[i+1])) {
			text.WriteByte('_')
		}
		text.WriteRune(unicode.ToLower(letter))
	}
	return text.String()
}
