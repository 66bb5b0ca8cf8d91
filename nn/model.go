package nn

import "gokernel/tensor"

// Params returns a model's parameters and buffers under the names that PyTorch would give them, such as
// "encoder.0.weight": fields in snake case, indices and keys, joined by dots. A shared one has its first name alone.
func Params(model any) map[string]*Param {
	byName := map[string]*Param{}
	for _, found := range survey("Params", model).distinctlyNamed() {
		byName[found.name] = found.Param
	}
	return byName
}

// To changes the precision of a model's float and complex parameters, all or none, to that of Float32 or Float64.
func To(model any, precision tensor.DType) {
	complexType, ok := map[tensor.DType]tensor.DType{tensor.Float32: tensor.Complex64, tensor.Float64: tensor.Complex128}[precision]
	if !ok {
		panic(misuse("To", "the precision must be Float32 or Float64, not %v", precision))
	}
	check(assign("To", survey("To", model).params, func(_ int, old *tensor.Tensor) *tensor.Tensor {
		switch {
		case old.DType().IsComplex():
			return old.To(complexType)
		case old.DType() >= tensor.Float32:
			return old.To(precision)
		}
		return old
	}))
}
