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
	op      string
	params  []named
	repeats []string // the names of what had been reached before
	seen    map[visit]bool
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

var paramType = reflect.TypeFor[Param]()

// walk only reads, which reflect allows of unexported fields too.
func (c *census) walk(v reflect.Value, name string) {
	if !v.IsValid() || !mayLead(v.Type(), map[reflect.Type]bool{}) {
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
				c.walk(v.Index(i), join(name, strconv.Itoa(i)))
			}
		}
	case reflect.Map:
		if v.Len() > 0 && c.firstVisit(v, 0, name) {
			keys := v.MapKeys()
			slices.SortFunc(keys, func(a, b reflect.Value) int { return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
			for _, key := range keys {
				c.walk(v.MapIndex(key), join(name, fmt.Sprint(key)))
			}
		}
	}
}

func (c *census) fields(v reflect.Value, name string) {
	if v.Type() == paramType {
		c.add(v, cmp.Or(name, "weight"))
		return
	}
	for i := range v.NumField() {
		if field := v.Type().Field(i); field.Anonymous {
			c.walk(v.Field(i), name)
		} else {
			c.walk(v.Field(i), join(name, snakeCase(field.Name)))
		}
	}
}

func (c *census) add(v reflect.Value, name string) {
	if !v.CanAddr() {
		panic(misuse(c.op, "%s is a copy of a parameter; keep a *nn.Param", name))
	}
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

// mayLead spares the walk a model's data, and the workings of tensors and optimisers.
func mayLead(t reflect.Type, seen map[reflect.Type]bool) bool {
	if seen[t] || t == reflect.TypeFor[tensor.Tensor]() || t == reflect.TypeFor[Optimizer]() {
		return false
	}
	switch seen[t] = true; t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		return mayLead(t.Elem(), seen)
	case reflect.Struct:
		for field := range t.Fields() {
			if t == paramType || mayLead(field.Type, seen) {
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
