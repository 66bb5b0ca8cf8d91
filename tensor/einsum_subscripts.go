package tensor

import (
	"fmt"
	"slices"
	"strings"
)

// A label names an axis in Einsum. It is a letter, or for an axis under "..." its place from the end of those: −1, −2…
type label rune

func (l label) String() string {
	if l < 0 {
		return `"..."`
	}
	return fmt.Sprintf("%q", rune(l))
}

// parseSubscripts gives a label for each axis of the operands, and of the result.
func parseSubscripts(subscripts string, operands []*Tensor) (inputs [][]label, output []label) {
	left, right, explicit := strings.Cut(strings.Join(strings.Fields(subscripts), ""), "->")
	terms := strings.Split(left, ",")
	if len(terms) != len(operands) {
		panic(misuse("Einsum", "%q is for %d operands, and got %d", subscripts, len(terms), len(operands)))
	}
	var unnamed int // the most axes that an operand has under "..."
	for i, term := range terms {
		v := operands[i].value("Einsum")
		spare := max(len(v.Shape())-len(labelsOf(subscripts, term, 0)), 0)
		labels := labelsOf(subscripts, term, spare)
		if len(labels) != len(v.Shape()) {
			panic(misuse("Einsum", "%q names %d axes, and %s has %d", term, len(labels), describe(v), len(v.Shape())))
		}
		inputs, unnamed = append(inputs, labels), max(unnamed, spare)
	}
	all := slices.Concat(inputs...)
	if !explicit {
		output = slices.DeleteFunc(slices.Clone(all), func(l label) bool { return l > 0 && occurrences(all, l) > 1 })
		slices.Sort(output)
		return inputs, slices.Compact(output)
	}
	if unnamed > 0 && !strings.Contains(right, "...") {
		panic(misuse("Einsum", `the result of %q needs a "..." too, or else name the axes to sum over`, subscripts))
	}
	output = labelsOf(subscripts, right, unnamed)
	for _, l := range output {
		if !slices.Contains(all, l) || occurrences(output, l) > 1 {
			panic(misuse("Einsum", "the result of %q has %v twice, or no operand has it", subscripts, l))
		}
	}
	return inputs, output
}

// labelsOf reads one term. Its "...", if it has one, stands for some unnamed axes.
func labelsOf(subscripts, term string, unnamed int) (labels []label) {
	before, after, hasEllipsis := strings.Cut(term, "...")
	add := func(letters string) {
		for _, r := range letters {
			if (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') {
				panic(misuse("Einsum", `%q has a stray %q; each term is letters, with at most one "..."`, subscripts, r))
			}
			labels = append(labels, label(r))
		}
	}
	add(before)
	for place := -unnamed; hasEllipsis && place < 0; place++ {
		labels = append(labels, label(place))
	}
	add(after)
	return labels
}

func occurrences(labels []label, l label) (count int) {
	for _, other := range labels {
		if other == l {
			count++
		}
	}
	return count
}
