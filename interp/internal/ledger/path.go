package ledger

import "fmt"

// maxDepth ends the path through a linked list or a tree, whose further nodes all go under one name.
const maxDepth = 6

// A path is a way from a root to some values. All the elements of a slice share one.
type path struct {
	parent      *path
	label       string // empty for the elements of a slice or array
	depth       int
	isGoroutine bool
	whole       bool // a layer or an optimiser, whose parts get no names
	children    map[string]*path

	first, last int // the indices under which tensors were found, once used is set
	used        bool
}

func (p *path) child(label string) *path {
	if p.depth > maxDepth || p.whole {
		return p
	}
	if p.depth == maxDepth {
		label = "…"
	}
	if p.children[label] == nil {
		if p.children == nil {
			p.children = map[string]*path{}
		}
		p.children[label] = &path{parent: p, label: label, depth: p.depth + 1}
	}
	return p.children[label]
}

func (p *path) cover(index int) {
	if !p.used {
		p.first, p.last, p.used = index, index, true
	}
	p.first, p.last = min(p.first, index), max(p.last, index)
}

func (p *path) variable() string {
	for p.parent != nil {
		p = p.parent
	}
	if p.isGoroutine {
		return ""
	}
	return p.label
}

func (p *path) String() string {
	switch {
	case p.parent == nil:
		return p.label
	case p.label != "":
		return p.parent.String() + p.label
	case p.first == p.last:
		return fmt.Sprintf("%v[%d]", p.parent, p.first)
	}
	return fmt.Sprintf("%v[%d:%d]", p.parent, p.first, p.last+1)
}
