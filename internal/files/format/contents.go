package format

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// An Entry is something that a file holds. Its name is empty in a format that holds only one array.
type Entry struct {
	Name string
	// Describe reads the array's header. It can be called any number of times.
	Describe func() (Stored, error)

	tree Tree // see Deferred
}

// Single lists a file whose format holds only one array.
func Single(f Source, describe func(Source) (Stored, error)) []Entry {
	return []Entry{{Describe: func() (Stored, error) { return describe(f) }}}
}

// Once remembers what a slow describe has given, for a format whose decoders can be called many times.
// Unlike with sync.OnceValues, a call that is interrupted or that fails can be made again.
func Once(describe func() (Stored, error)) func() (Stored, error) {
	var s Stored
	return func() (_ Stored, err error) {
		if s.Decode == nil {
			s, err = describe()
		}
		return s, err
	}
}

// A NotNumericError describes an entry that is valid, but that no tensor can hold, such as a string.
type NotNumericError struct{ What, Advice string }

func (e *NotNumericError) Error() string {
	return fmt.Sprintf("it is %s, and only dense numeric arrays can be loaded; %s", e.What, e.Advice)
}

// List returns what f holds, according to the format that matches it best.
func List(f Source, formats ...Format) ([]Entry, error) {
	const headSize = 128
	if f.Size == 0 {
		return nil, errors.New("the file is empty")
	}
	head, err := f.Bytes("the start", 0, min(f.Size, headSize))
	if err != nil {
		return nil, err
	}
	best := slices.MaxFunc(formats, func(a, b Format) int { return cmp.Compare(a.Match(head), b.Match(head)) })
	for _, other := range formats {
		if s, ok := other.(Searcher); ok && best.Match(head) != Certain && s.Search(f) {
			return s.List(f)
		}
	}
	if best.Match(head) != NoMatch {
		return best.List(f)
	}
	var names []string
	for _, known := range formats {
		names = append(names, known.Name())
	}
	last := len(names) - 1
	return nil, fmt.Errorf("the format is unknown (it starts with %q); those that can be read are %s and %s",
		head[:min(len(head), 8)], strings.Join(names[:last], ", "), names[last])
}

var errNoArrays = errors.New("it holds no arrays")

// Find describes the entry with that name or, if the name is empty, the only numeric one.
func Find(entries []Entry, name string) (Stored, error) {
	if t := TreeOf(entries); t != nil {
		return findInTree(t, name)
	}
	if len(entries) == 0 {
		return Stored{}, errNoArrays
	}
	if len(entries) == 1 && entries[0].Name == "" {
		if name != "" {
			return Stored{}, fmt.Errorf("there is no array %q: this format holds one array, which has no name", name)
		}
		return entries[0].header()
	}
	if name == "" {
		return onlyNumeric(entries, func() string { return inventory(entries) })
	}
	for _, spelling := range Spellings(name) {
		for _, e := range slices.Backward(entries) { // an array that is appended replaces one of the same name
			if e.Name == spelling {
				return e.header()
			}
		}
	}
	return Stored{}, fmt.Errorf("there is no array %q; it holds %s", name, inventory(nearestFirst(entries, name)))
}

// Spellings gives the entries' names that a name can stand for, the best first. HDF5's paths may start with a slash.
func Spellings(name string) []string {
	if name == "" {
		return nil
	}
	if relative := strings.TrimLeft(name, "/"); relative != name && relative != "" {
		return []string{name, relative}
	}
	return []string{name}
}

// nearestFirst moves up the names that start most like name, where there are too many to list.
func nearestFirst(entries []Entry, name string) []Entry {
	if len(entries) <= mostListed {
		return entries
	}
	name = strings.TrimLeft(name, "/")
	shared := func(e Entry) (n int) {
		for n < min(len(name), len(e.Name)) && name[n] == e.Name[n] {
			n++
		}
		return n
	}
	return slices.SortedStableFunc(slices.Values(entries), func(a, b Entry) int { return cmp.Compare(shared(b), shared(a)) })
}

func onlyNumeric(entries []Entry, inventory func() string) (Stored, error) {
	var numeric []Entry
	var other *NotNumericError
	for _, e := range entries {
		if _, err := e.Describe(); !errors.As(err, &other) {
			numeric = append(numeric, e)
		}
		if len(numeric) > 1 {
			return Stored{}, fmt.Errorf("it holds several arrays, so name one, as in Load(path, %q): %s", numeric[0].Name, inventory())
		}
	}
	if len(numeric) == 0 {
		return Stored{}, fmt.Errorf("there is no dense numeric array at the top level, only %s; %s", inventory(), other.Advice)
	}
	return numeric[0].header()
}

// header opens e, checks its shape, and puts its name in all errors.
func (e Entry) header() (Stored, error) {
	named := func(err error) error {
		if err == nil || e.Name == "" {
			return err
		}
		return fmt.Errorf("array %q: %w", e.Name, err)
	}
	s, err := e.Describe()
	if err == nil {
		_, err = ByteSize(s.DType.Size(), s.Shape)
	}
	return s.WithErrors(named), named(err)
}

// Numeric is false of what no tensor can hold. An array that is damaged is still numeric.
func (e Entry) Numeric() bool {
	_, err := e.Describe()
	_, other := errors.AsType[*NotNumericError](err)
	return !other
}

// Summary says in a few words what e is.
func (e Entry) Summary() string {
	s, err := e.Describe()
	if other, ok := errors.AsType[*NotNumericError](err); ok {
		return other.What
	}
	if err != nil {
		return "unreadable"
	}
	return strings.TrimSpace(fmt.Sprintf("%v%v %s", s.DType, s.Shape, s.Axes))
}

const mostListed = 200

// inventory describes entries for an error message.
func inventory(entries []Entry) string {
	var items []string
	for _, e := range entries[:min(len(entries), mostListed)] {
		items = append(items, fmt.Sprintf("%.200q (%s)", e.Name, e.Summary()))
	}
	if len(entries) > mostListed {
		items = append(items, fmt.Sprintf("and %d more", len(entries)-mostListed))
	}
	return strings.Join(items, ", ")
}
