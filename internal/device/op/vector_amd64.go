package op

import (
	"unsafe"

	"gokernel/internal/device/vector"
	"gokernel/internal/dtype"
)

// A kernel is assembly for a Func. It takes a register of elements at a time, and returns how many it has done. It
// stops before a register that is not full, or that has an element which it leaves to plain Go, such as a huge angle.
type kernel func(n int, out, a, b, c unsafe.Pointer) (done int)

// A replacement is a Func that has got a kernel, with the plain one that it was.
type replacement struct {
	name        string
	fast, plain Func
	types       signature
	exact       bool // whether the two give the same bits
}

// A signature has the types of the result and the operands.
type signature [4]dtype.DType

// replacements are kept for the tests.
var replacements []replacement

// Go does not vectorise loops, so the commonest operations get AVX2.
func init() {
	if !vector.Enabled {
		return
	}
	for o, kernels := range map[*Op][5]kernel{ // for each register type
		Add:           {addIntegers, addSingles, addDoubles},
		Sub:           {subIntegers, subSingles, subDoubles},
		Mul:           {mulIntegers, mulSingles, mulDoubles, complexMulSingles, complexMulDoubles},
		Div:           {1: divSingles, divDoubles, complexDivSingles, complexDivDoubles},
		ChainMul:      {1: chainMulSingles, chainMulDoubles, complexChainMulSingles, complexChainMulDoubles},
		ChainDiv:      {1: chainDivSingles, chainDivDoubles, complexChainDivSingles, complexChainDivDoubles},
		Neg:           {1: negSingles, negDoubles},
		Abs:           {1: absSingles, absDoubles, complexAbsSingles, complexAbsDoubles},
		Sign:          {1: signSingles, signDoubles},
		Sqrt:          {1: sqrtSingles, sqrtDoubles},
		NormRoot:      {1: sqrtSingles, sqrtDoubles},
		Floor:         {1: floorSingles, floorDoubles},
		Round:         {1: roundSingles, roundDoubles},
		Minimum:       {minimumIntegers, minimumSingles, minimumDoubles},
		Maximum:       {maximumIntegers, maximumSingles, maximumDoubles},
		Clamp:         {1: clampSingles, clampDoubles},
		SoftThreshold: {1: shrinkSingles, shrinkDoubles},
		Tent:          {1: tentSingles, tentDoubles},
		Where:         {chooseIntegers, chooseSingles, chooseDoubles},
		Overlay:       {chooseIntegers, chooseSingles, chooseDoubles},
		Equal:         {equalIntegers, equalSingles, equalDoubles},
		NotEqual:      {unequalIntegers, unequalSingles, unequalDoubles},
		Less:          {lessIntegers, lessSingles, lessDoubles},
		LessEqual:     {atMostIntegers, atMostSingles, atMostDoubles},
		Greater:       {greaterIntegers, greaterSingles, greaterDoubles},
		GreaterEqual:  {atLeastIntegers, atLeastSingles, atLeastDoubles},
		And:           {andIntegers},
		Or:            {orIntegers},
		Merge:         {orIntegers, mergeSingles, orIntegers, orIntegers},
		Masked:        {maskedIntegers, maskedSingles, maskedIntegers, maskedIntegers},
		MulAdd:        {mulAddIntegers},
		Quotient:      {quotientIntegers},
		Remainder:     {remainderIntegers},
		Wrap:          {wrapIntegers},
		Nearest:       {nearestIntegers},
		Complex:       {1: complexSingles, complexDoubles},
		Conj:          {3: conjSingles, conjDoubles},
		Imag:          {3: imagSingles, imagDoubles},
		Direction:     {3: directionSingles, directionDoubles},
	} {
		for i, k := range kernels {
			if d := i64 + dtype.DType(i); k != nil {
				k.replace(&o.CPU[d], o.Name, o.signature(d))
			}
		}
	}
	for types, k := range map[[2]dtype.DType]kernel{
		{f32, f64}: widenSingles, {f64, f32}: narrowDoubles,
		{i64, f32}: integersToSingles, {i64, f64}: integersToDoubles,
		{f32, i64}: integersFromSingles, {f64, i64}: integersFromDoubles,
		{f32, c64}: complexFromSingles, {f64, c128}: complexFromDoubles,
		{c64, f32}: realSingles, {c128, f64}: realDoubles,
		{i64, dtype.Bool}: integersToBools, {dtype.Bool, i64}: bytesToIntegers, {dtype.Uint8, i64}: bytesToIntegers,
	} {
		k.replace(&converters[types[0]][types[1]], "Convert", signature{types[1], types[0]})
	}
	for _, o := range []*Op{Add, Sub, Neg} {
		o.CPU[c64], o.CPU[c128] = partwise(o.CPU[f32]), partwise(o.CPU[f64])
	}
	converters[c64][c128], converters[c128][c64] = partwise(converters[f32][f64]), partwise(converters[f64][f32])
	replaceSeries()
}

func (o *Op) signature(operand dtype.DType) signature {
	_, result, _ := o.Types(operand)
	if o == Masked {
		return signature{result, operand, i64, i64}
	}
	return signature{Register(result), operand, operand, operand}
}

// replace is for a kernel that gives the same bits as the plain function, which can so do whatever it leaves.
func (k kernel) replace(f *Func, name string, types signature) {
	const widest = 8 // elements in a register
	plain, sizes := *f, [4]int{types[0].Size(), types[1].Size(), types[2].Size(), types[3].Size()}
	*f = func(n int, out, a, b, c unsafe.Pointer) {
		for done := k(n, out, a, b, c); done < n; {
			out, a, b, c := unsafe.Add(out, done*sizes[0]), unsafe.Add(a, done*sizes[1]), advance(b, done*sizes[2]), advance(c, done*sizes[3])
			left := min(n-done, widest)
			plain(left, out, a, b, c)
			if done += left; done < n {
				done += k(n-done, unsafe.Add(out, left*sizes[0]), unsafe.Add(a, left*sizes[1]), advance(b, left*sizes[2]), advance(c, left*sizes[3]))
			}
		}
	}
	replacements = append(replacements, replacement{name, *f, plain, types, true})
}

// advance leaves an operand that is not there nil.
func advance(p unsafe.Pointer, bytes int) unsafe.Pointer {
	if p == nil {
		return nil
	}
	return unsafe.Add(p, bytes)
}

// partwise applies a function of real numbers to both parts of complex ones.
func partwise(f Func) Func {
	return func(n int, out, a, b, c unsafe.Pointer) { f(2*n, out, a, b, c) }
}
