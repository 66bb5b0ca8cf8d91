package op

import (
	"unsafe"

	"golang.org/x/sys/cpu"
)

// Go does not vectorise loops, so the commonest operations get AVX.
func init() {
	if !cpu.X86.HasAVX {
		return
	}
	for o, funcs := range map[*Op][2]binaryVector{
		Add: {addSingles, addDoubles}, Sub: {subSingles, subDoubles},
		Mul: {mulSingles, mulDoubles}, Div: {divSingles, divDoubles},
		ChainMul: {chainMulSingles, chainMulDoubles}, ChainDiv: {chainDivSingles, chainDivDoubles},
	} {
		o.CPU[f32], o.CPU[f64] = funcs[0].then(o.CPU[f32], 4), funcs[1].then(o.CPU[f64], 8)
	}
	Sqrt.CPU[f32] = unaryVector(sqrtSingles).then(Sqrt.CPU[f32], 4, 4)
	Sqrt.CPU[f64] = unaryVector(sqrtDoubles).then(Sqrt.CPU[f64], 8, 8)
	converters[f32][f64] = unaryVector(singlesToDoubles).then(converters[f32][f64], 4, 8) // which every sum of Float32 begins with
}

const registerBytes = 32

type (
	// A binaryVector works on a positive multiple of two registers.
	binaryVector func(bytes int, out, a, b unsafe.Pointer)
	// A unaryVector gives a positive multiple of one register.
	unaryVector func(n int, out, a unsafe.Pointer)
)

// then leaves the last few elements to the plain function.
func (vector binaryVector) then(plain Func, size int) Func {
	return func(n int, out, a, b, _ unsafe.Pointer) {
		bytes := n * size &^ (2*registerBytes - 1)
		if bytes > 0 {
			vector(bytes, out, a, b)
		}
		if bytes < n*size {
			plain(n-bytes/size, unsafe.Add(out, bytes), unsafe.Add(a, bytes), unsafe.Add(b, bytes), nil)
		}
	}
}

func (vector unaryVector) then(plain Func, size, resultSize int) Func {
	lanes := registerBytes / resultSize
	return func(n int, out, a, _, _ unsafe.Pointer) {
		whole := n &^ (lanes - 1)
		if whole > 0 {
			vector(whole, out, a)
		}
		if whole < n {
			plain(n-whole, unsafe.Add(out, whole*resultSize), unsafe.Add(a, whole*size), nil, nil)
		}
	}
}

func addSingles(bytes int, out, a, b unsafe.Pointer)
func addDoubles(bytes int, out, a, b unsafe.Pointer)
func subSingles(bytes int, out, a, b unsafe.Pointer)
func subDoubles(bytes int, out, a, b unsafe.Pointer)
func mulSingles(bytes int, out, a, b unsafe.Pointer)
func mulDoubles(bytes int, out, a, b unsafe.Pointer)
func divSingles(bytes int, out, a, b unsafe.Pointer)
func divDoubles(bytes int, out, a, b unsafe.Pointer)
func chainMulSingles(bytes int, out, a, b unsafe.Pointer)
func chainMulDoubles(bytes int, out, a, b unsafe.Pointer)
func chainDivSingles(bytes int, out, a, b unsafe.Pointer)
func chainDivDoubles(bytes int, out, a, b unsafe.Pointer)
func sqrtSingles(n int, out, a unsafe.Pointer)
func sqrtDoubles(n int, out, a unsafe.Pointer)
func singlesToDoubles(n int, out, a unsafe.Pointer)
