package format

import (
	"fmt"
	"strings"
)

// A Tree is the contents of a file whose arrays nest. One is found without listing the others, which may be slow.
type Tree interface {
	// Lookup takes any spelling of a name. If damage is in the way, the entry's Describe reports it.
	Lookup(name string) (e Entry, found bool)
	// Top lists the entries among which an empty name picks.
	Top() ([]Entry, error)
	// All lists the entries at every depth.
	All() ([]Entry, error)
}

// Limits on what All lists. Deep nesting could make a small file's names vast.
const (
	MaxEntries   = 1 << 20
	MaxNameBytes = 1 << 28
)

// ErrTooMany is for a tree that is past those limits.
var ErrTooMany = fmt.Errorf("it holds over %d values, or %d MiB of names, which is too many to list", MaxEntries, MaxNameBytes>>20)

// Deferred is what [Format.List] returns for a tree: one entry that stands for them all.
func Deferred(t Tree) []Entry { return []Entry{{tree: t}} }

// TreeOf undoes Deferred. It is nil for a plain list.
func TreeOf(entries []Entry) Tree {
	if len(entries) == 1 {
		return entries[0].tree
	}
	return nil
}

// Expand lists a tree's entries, and leaves a plain list as it is.
func Expand(entries []Entry) ([]Entry, error) {
	if t := TreeOf(entries); t != nil {
		return t.All()
	}
	return entries, nil
}

// findInTree is Find.
func findInTree(t Tree, name string) (Stored, error) {
	if name == "" {
		top, err := t.Top()
		if err != nil {
			return Stored{}, err
		}
		if len(top) == 0 {
			return Stored{}, errNoArrays
		}
		return onlyNumeric(top, func() string { return treeInventory(t, name) })
	}
	for _, spelling := range Spellings(name) {
		if e, found := t.Lookup(spelling); found {
			return e.header()
		}
	}
	return Stored{}, fmt.Errorf("there is no array %q; it holds %s", name, treeInventory(t, name))
}

func treeInventory(t Tree, near string) string {
	all, err := t.All()
	if err != nil {
		return fmt.Sprintf("others that cannot be listed (%v)", err)
	}
	if len(all) == 0 {
		return "no arrays"
	}
	return inventory(nearestFirst(all, near))
}

// ContainerError describes a group, a struct or a cell array, by the full names of its first members.
func ContainerError(what string, members []string) error {
	if len(members) == 0 {
		return &NotNumericError{What: what, Advice: "it is empty"}
	}
	var quoted []string
	for _, name := range members[:min(len(members), MostMembers)] {
		quoted = append(quoted, fmt.Sprintf("%.200q", name))
	}
	return &NotNumericError{What: what, Advice: "name something in it, such as " + strings.Join(quoted, ", ")}
}

// MostMembers is how many names a ContainerError gives.
const MostMembers = 10
