package mat

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gokernel/internal/dtype"
	"gokernel/internal/files/format"
)

// A value is a variable, a cell's content or a struct's field, in any version of the format.
type value struct {
	// describe is nil for a container.
	describe func() (format.Stored, error)

	isStruct bool
	shape    []int
	// open gives a container's members. It is called only when they are needed, since that may be slow.
	open func() (members, error)
}

type members struct {
	fields []string // a cell array has one, with no name
	// at takes a column-major index.
	at func(index, field int) value
	// key, unless it is 0, is the same for containers that are one object in the file.
	key uint64
}

type variable struct {
	name string
	value
}

// failed is a value that gives an error, be that damage or a NotNumericError.
func failed(err error) value {
	return value{describe: func() (format.Stored, error) { return format.Stored{}, err }}
}

func emptyArray(t dtype.DType, shape []int) value {
	return value{describe: func() (format.Stored, error) {
		return format.Stored{DType: t, Shape: shape, Decode: func([]byte) error { return nil }}, nil
	}}
}

func (v value) count() int {
	n := 1
	for _, length := range v.shape {
		n *= length
	}
	return n
}

// variables implements [format.Tree], with MATLAB's expressions as names.
type variables struct {
	list   []variable
	byName map[string]value // a variable that is appended replaces one of the same name
	poll   func()
}

func newVariables(list []variable, poll func()) variables {
	t := variables{list, map[string]value{}, poll}
	for _, v := range list {
		t.byName[v.name] = v.value
	}
	return t
}

// Lookup takes names such as "calib.optics.psf", "kernels{1}", "s(2).x" and "c{2,3}".
func (t variables) Lookup(name string) (format.Entry, bool) {
	v, found := t.byName[name] // SciPy lets a variable have any name
	if end := strings.IndexAny(name, ".({"); !found && end > 0 {
		v, found = t.byName[name[:end]]
		for rest := name[end:]; found && rest != ""; {
			v, rest, found = v.step(name[:len(name)-len(rest)], rest)
		}
	}
	return v.entry(name), found
}

// step goes from v, which has that name, to the member that the start of path selects.
func (v value) step(name, path string) (_ value, rest string, found bool) {
	if v.open == nil {
		if _, err := v.describe(); err != nil && !errors.As(err, new(*format.NotNumericError)) {
			return failed(err), "", true
		}
		return value{}, "", false
	}
	index, brackets := 0, "{}"
	if v.isStruct {
		brackets = "()"
	}
	indexed := path[0] == brackets[0]
	if indexed {
		subscripts, after, closed := strings.Cut(path[1:], brackets[1:])
		index, found = linearIndex(subscripts, v.shape)
		if !closed || !found {
			return failed(fmt.Errorf("%s has the shape %v, and takes one subscript or one for each axis, counting from 1", name, v.shape)), "", true
		}
		path = after
	}
	field := ""
	switch {
	case !v.isStruct && indexed:
	case v.isStruct && indexed && path == "":
		return v.element(index), "", true
	case v.isStruct && (indexed || v.count() == 1) && path[0] == '.':
		end := 1 + strings.IndexAny(path[1:]+".", ".({")
		field, path = path[1:end], path[end:]
	default:
		return value{}, "", false
	}
	m, err := v.open()
	if err != nil {
		return failed(err), "", true
	}
	i := slices.Index(m.fields, field)
	if i < 0 {
		return value{}, "", false
	}
	return m.at(index, i), path, true
}

// element is one struct of an array of them.
func (v value) element(index int) value {
	return value{isStruct: true, shape: []int{1, 1}, open: func() (members, error) {
		all, err := v.open()
		return members{fields: all.fields, at: func(_, field int) value { return all.at(index, field) }}, err
	}}
}

// linearIndex reads subscripts as MATLAB does: the last one runs through all the axes that are left.
func linearIndex(subscripts string, shape []int) (index int, ok bool) {
	stride, texts := 1, strings.Split(subscripts, ",")
	for axis, text := range texts {
		rest := shape[min(axis, len(shape)):]
		if axis < len(texts)-1 {
			rest = rest[:min(len(rest), 1)]
		}
		length := value{shape: rest}.count()
		i, err := strconv.Atoi(strings.TrimSpace(text))
		if err != nil || i < 1 || i > length {
			return 0, false
		}
		index, stride = index+(i-1)*stride, stride*length
	}
	return index, true
}

// memberName has one subscript for a vector, and otherwise one for each axis.
func (v value) memberName(name string, index int, field string) string {
	subscripts := []string{strconv.Itoa(index + 1)}
	if !slices.Contains(v.shape, v.count()) {
		subscripts = nil
		for _, length := range v.shape {
			subscripts, index = append(subscripts, strconv.Itoa(index%length+1)), index/length
		}
	}
	switch {
	case !v.isStruct:
		return name + "{" + strings.Join(subscripts, ",") + "}"
	case v.count() == 1:
		return name + "." + field
	}
	return name + "(" + strings.Join(subscripts, ",") + ")." + field
}

func (v value) entry(name string) format.Entry {
	if v.open == nil {
		return format.Entry{Name: name, Describe: func() (format.Stored, error) {
			s, err := v.describe()
			s.Matrix = true
			return s, err
		}}
	}
	return format.Entry{Name: name, Describe: func() (format.Stored, error) {
		m, err := v.open()
		if err != nil {
			return format.Stored{}, err
		}
		var names []string
		for i := 0; len(m.fields) > 0 && i/len(m.fields) < v.count() && i < format.MostMembers; i++ {
			names = append(names, v.memberName(name, i/len(m.fields), m.fields[i%len(m.fields)]))
		}
		return format.Stored{}, format.ContainerError(v.what(), names)
	}}
}

func (v value) what() string {
	if v.isStruct {
		return "a struct"
	}
	return "a cell array"
}
