// Package lower turns a checked cell into code that yaegi runs correctly.
//
// yaegi gets much of ordinary Go silently wrong, so it never sees what the user wrote. Package
// x/tools/go/ssa first spells out the language's semantics: tuple assignment, ranges, switches, named
// results, closures, loop variables, method values, constants. The passes in passes.go then work out
// what the kernel adds, and each instruction is printed as a line or two of a very small Go:
//
//	func F1(frame T1, v0 T2) T2 {
//		var v1 T2
//		frame.Site = 1
//		v1 = v0 * v0
//		if len(frame.Stop) == 2 { X4(frame) }
//		return v1
//	}
//
// It has registers, arithmetic, pointers, calls, if and goto, and nothing else. Every type, constant,
// variable and callee is a compiled value, and whatever else Go can do is a call of a
// "native": a function over reflect values, made for that one instruction. Tensor operations, and the
// loads, stores and counting around them, are steps: consecutive ones share a native. See batch.
//
// Generic functions, and those of imported packages, are compiled with the first cell that needs them; see instance.
//
// Each cell gets interpreters of its own, and cells share only compiled values. So compiling a cell
// cannot race with an older goroutine, and a cell's code is garbage once nothing can call it.
package lower
