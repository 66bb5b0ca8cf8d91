package lower

import "golang.org/x/tools/go/ssa"

// shareFieldAddresses computes the address of s.x once in a block.
func (f *function) shareFieldAddresses() {
	type field struct {
		of    ssa.Value
		index int
	}
	replaced := map[ssa.Value]ssa.Value{}
	for _, block := range f.source.DomPreorder() {
		first := map[field]*ssa.FieldAddr{}
		for _, instruction := range block.Instrs {
			for _, operand := range instruction.Operands(nil) {
				if replaced[*operand] != nil {
					*operand = replaced[*operand]
				}
			}
			address, ok := instruction.(*ssa.FieldAddr)
			if !ok || feedsPhi(address) {
				continue
			}
			if key := (field{address.X, address.Field}); first[key] == nil {
				first[key] = address
			} else {
				replaced[address], f.elided[address] = first[key], true
			}
		}
	}
}

func feedsPhi(v ssa.Value) bool {
	for _, referrer := range *v.Referrers() {
		if _, ok := referrer.(*ssa.Phi); ok {
			return true
		}
	}
	return false
}
