package torch

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"gokernel/internal/files/format"
)

// An array describes a value of the pickle that is a tensor of some kind, or a NumPy array.
type array = func() (format.Stored, error)

// A link leads from an object to something that it holds.
type link struct {
	to    any
	named bool // otherwise it adds nothing to a name, as from an object to the dictionary of its attributes
	key   any
	index int // stands in for a key that has no spelling, such as a tensor
}

// A node is an object or a storage that the pickle's value leads to.
type node struct {
	value    any
	array    array // nil for a container
	children []child
	parents  []*node
	fruitful bool // it is an array, or leads to one
	entered  bool // it is on the path that is being named
}

type child struct {
	link
	*node
}

// A namer lists arrays under every path that leads to them without a cycle, as state_dict does for a shared layer.
// A few bytes of pickle can have more paths than could ever be listed, so the work has a budget.
type namer struct {
	poll    func()
	budget  int64 // in bytes
	steps   int
	entries []format.Entry
	nodes   []*node        // those of the entries
	indices map[string]int // of the entries
}

const (
	baseBudget, budgetPerInstruction = 16 << 20, 128
	budgetPerNode                    = 2048 // that leads to an array
	stepCost                         = 64
	deepest                          = 1000 // Python cannot pickle more levels by default
)

// entriesOf lists the arrays in the value of a pickle that had so many instructions.
func entriesOf(f format.Source, value any, instructions int) ([]format.Entry, error) {
	n := &namer{poll: f.Poll, budget: baseBudget + budgetPerInstruction*int64(instructions), indices: map[string]int{}}
	root, err := n.graph(value)
	if err == nil {
		err = n.name(root, "", 0)
	}
	return n.entries, err
}

func (n *namer) spend(bytes int) error {
	n.budget -= int64(stepCost + bytes)
	if n.budget < 0 {
		return errors.New("its objects refer to each other in too many ways to name its tensors; save a state_dict")
	}
	n.steps++
	if n.steps%checkInterval != 0 {
		return format.CheckMemory(int64(bytes))
	}
	n.poll()
	return format.CheckMemory(int64(checkInterval*bytesPerStep + bytes))
}

// graph visits each object once, and finds those that lead to an array.
func (n *namer) graph(value any) (*node, error) {
	root := &node{value: value}
	nodes, queue := map[any]*node{value: root}, []*node{root}
	var fruitful []*node
	for ; len(queue) > 0; queue = queue[1:] {
		from := queue[0]
		from.array = arrayOf(from.value)
		if from.array != nil {
			fruitful = append(fruitful, from)
			continue
		}
		for l := range links(from.value) {
			if err := n.spend(0); err != nil {
				return nil, err
			}
			if !mayLead(l.to) {
				continue
			}
			to := nodes[l.to]
			if to == nil {
				to = &node{value: l.to}
				nodes[l.to], queue = to, append(queue, to)
			}
			from.children, to.parents = append(from.children, child{l, to}), append(to.parents, from)
		}
	}
	earned := int64(baseBudget)
	for ; len(fruitful) > 0; fruitful = fruitful[1:] {
		if next := fruitful[0]; !next.fruitful {
			next.fruitful, fruitful = true, append(fruitful, next.parents...)
			earned += budgetPerNode
		}
	}
	n.budget = min(n.budget, earned) // instructions that make nothing buy no names
	for _, each := range nodes {
		each.children = slices.DeleteFunc(each.children, func(c child) bool { return !c.fruitful })
	}
	return root, nil
}

// mayLead is false of what plainly holds no array: a number, a string, or a short list of those.
func mayLead(value any) bool {
	const short = 8
	o, ok := value.(*object)
	if ok && o.args == nil && o.state == nil && len(o.items)+len(o.pairs) <= short {
		return slices.ContainsFunc(o.items, isNode) || slices.ContainsFunc(o.pairs, isNode)
	}
	return isNode(value)
}

func isNode(value any) bool {
	switch value.(type) {
	case *object, *storage:
		return true
	}
	return false
}

// name lists the arrays under a node. A path has a dot before each key.
func (n *namer) name(at *node, path string, depth int) error {
	if depth > deepest {
		return fmt.Errorf("its tensors are nested more than %d deep, which is the limit", deepest)
	}
	if at.array != nil {
		n.add(strings.TrimPrefix(path, "."), at)
	}
	at.entered = true
	defer func() { at.entered = false }()
	for _, c := range at.children {
		step, cost := c.step()
		if err := n.spend(len(path) + cost); err != nil {
			return err
		}
		if c.entered {
			continue
		}
		if err := n.name(c.node, path+step, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func (n *namer) add(name string, at *node) {
	i, taken := n.indices[name]
	if !taken {
		n.indices[name] = len(n.entries)
		n.entries, n.nodes = append(n.entries, format.Entry{Name: name, Describe: at.array}), append(n.nodes, at)
	} else if n.nodes[i] != at {
		n.entries[i].Describe = func() (format.Stored, error) {
			return format.Stored{}, errors.New(`several tensors have this name once their keys are joined by dots, as with 1 and "1"; give one another key`)
		}
	}
}

// step is what a link adds to a name, and the bytes that it may have taken to spell it.
func (l link) step() (step string, cost int) {
	if !l.named {
		return "", 0
	}
	text, ok := l.key.(string)
	if !ok {
		text, ok = spelling(l.key)
	}
	cost = len(text) + 1
	if !ok {
		text = strconv.Itoa(l.index)
	}
	return "." + text, cost
}

// spelling is Python's repr of a number, or of a short tuple of numbers and short strings.
func spelling(key any) (text string, ok bool) {
	const longestTuple = 8
	switch key := key.(type) {
	case int64:
		return strconv.FormatInt(key, 10), true
	case bool:
		return map[bool]string{false: "False", true: "True"}[key], true
	case float64:
		if size := max(key, -key); size != 0 && (size < 1e-4 || size >= 1e16) {
			return strconv.FormatFloat(key, 'e', -1, 64), true
		}
		text = strconv.FormatFloat(key, 'f', -1, 64)
		if !strings.Contains(text, ".") {
			text += ".0"
		}
		return text, true
	case string:
		return fmt.Sprintf("'%.*s'", longestName, key), true
	case *object:
		if key.class != tupleClass || len(key.items) > longestTuple {
			return "", false
		}
		items := make([]string, len(key.items))
		for i, item := range key.items {
			if _, nested := item.(*object); !nested {
				items[i], _ = spelling(item)
			}
		}
		text = strings.Join(items, ", ")
		if len(items) == 1 {
			text += ","
		}
		return "(" + text + ")", !slices.Contains(items, "")
	}
	return "", false
}

// links gives what a value holds. Items and arguments are named by index, and attributes as keys are.
func links(value any) iter.Seq[link] {
	return func(yield func(link) bool) {
		o, ok := value.(*object)
		if !ok {
			return
		}
		if inner := unwrapped(o); inner != nil {
			yield(link{to: inner})
			return
		}
		for i, item := range o.items {
			if !yield(link{to: item, named: true, index: i}) {
				return
			}
		}
		if !pairLinks(o, yield) {
			return
		}
		rest := []any{o.state}
		if both, ok := o.state.(*object); ok && both.class == tupleClass && len(both.items) == 2 && isDict(both.items[1]) {
			rest = slices.Clone(both.items) // the attributes, and those in __slots__
		}
		if len(itemsOf(o.args)) > 0 && o.class != orderedDictClass {
			rest = append(rest, o.args)
		}
		for _, v := range rest {
			if v != nil && !yield(link{to: v}) {
				return
			}
		}
	}
}

var orderedDictClass = global{"collections", "OrderedDict"}

func isDict(v any) bool {
	o, ok := v.(*object)
	return ok && o.class == dictClass
}

// pairLinks gives the values of a dictionary, and reports whether yield wants more.
func pairLinks(o *object, yield func(link) bool) bool {
	if o.class == orderedDictClass {
		for i, pair := range itemsOf(o.arg(0)) { // as Python 2 wrote it
			if !yield(link{to: at(itemsOf(pair), 1), named: true, key: at(itemsOf(pair), 0), index: i}) {
				return false
			}
		}
	}
	// A module keeps its tensors and its layers in three dictionaries, which state_dict leaves out of names.
	isModule := slices.Contains(o.pairs, "_parameters") && slices.Contains(o.pairs, "_modules")
	for i := 0; i < len(o.pairs); i += 2 {
		key := o.pairs[i]
		hidden := isModule && (key == "_parameters" || key == "_buffers" || key == "_modules")
		if !yield(link{to: o.pairs[i+1], named: !hidden, key: key, index: i / 2}) {
			return false
		}
	}
	return true
}

// unwrapped gives the plain tensor inside a parameter, a subclass or one from another device, and otherwise nil.
func unwrapped(o *object) any {
	switch o.class {
	case global{utils, "_rebuild_parameter"}, global{utils, "_rebuild_parameter_with_state"}, global{"torch.nn.parameter", "Parameter"},
		global{utils, "_rebuild_device_tensor_from_cpu_tensor"}, global{utils, "_rebuild_device_tensor_from_numpy"}, global{utils, "_rebuild_xla_tensor"}:
		return o.arg(0)
	case global{"torch._tensor", "_rebuild_from_type_v2"}, global{"torch._tensor", "_rebuild_from_type"}, global{"torch.tensor", "_rebuild_from_type"}:
		return called(o.arg(0), o.arg(2))
	}
	return nil
}
