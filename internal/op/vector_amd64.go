package op

import "unsafe"

// Go does not vectorise loops, so the commonest operations get SSE2, which every amd64 has.
func init() {
	for o, funcs := range map[*Op][2]vectorFunc{
		Add: {addSingles, addDoubles}, Sub: {subSingles, subDoubles},
		Mul: {mulSingles, mulDoubles}, Div: {divSingles, divDoubles},
		Sqrt: {sqrtSingles, sqrtDoubles},
	} {
		o.CPU[f32] = vectorised(funcs[0], o.CPU[f32], 4)
		o.CPU[f64] = vectorised(funcs[1], o.CPU[f64], 8)
	}
}

// A vectorFunc works on a positive multiple of stride bytes.
type vectorFunc func(bytes int, out, a, b unsafe.Pointer)

const stride = 32

// vectorised leaves the last few elements to the plain function.
func vectorised(vector vectorFunc, plain Func, size int) Func {
	return func(n int, out, a, b, _ unsafe.Pointer) {
		if b == nil {
			b = a
		}
		bytes := n * size / stride * stride
		if bytes > 0 {
			vector(bytes, out, a, b)
		}
		if rest := n - bytes/size; rest > 0 {
			plain(rest, unsafe.Add(out, bytes), unsafe.Add(a, bytes), unsafe.Add(b, bytes), nil)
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
func sqrtSingles(bytes int, out, a, b unsafe.Pointer)
func sqrtDoubles(bytes int, out, a, b unsafe.Pointer)
