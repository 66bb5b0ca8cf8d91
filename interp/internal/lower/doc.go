// Package lower turns a checked cell into code that yaegi runs correctly.
//
// yaegi gets much of ordinary Go silently wrong, so it never sees what the user wrote. Package
// x/tools/go/ssa first spells out the language's semantics: tuple assignment, ranges, switches, named
// results, closures, loop variables, method values, constants. The passes in passes.go then work out
// what the kernel adds, and each instruction becomes a few ops of a small typed form (form.go).
//
// Two things are made from that form. A "native" is a run of ops as typed closures over unboxed registers
// (routine.go and the native_ files). It is a whole function, a loop of a cell's statements, or a batch of
// the ops between two jumps; see batch.go. The rest of a cell's statements is text for yaegi (text.go),
// in a very small Go that has registers, arithmetic, loads, calls, if and goto:
//
//	func F0(frame T1) T2 {
//		var v1 T2
//		var v2 T3
//		v2 = X7(frame)
//	b1:
//		v1 = v2 < X5
//		if v1 { goto b2 }
//		...
//	}
//
// Every type, constant, variable and callee in it is a compiled value.
//
// Generic functions, and those of imported packages, are compiled with the first cell that needs them; see instance.
//
// Each cell gets interpreters of its own, and cells share only compiled values. So compiling a cell
// cannot race with an older goroutine, and a cell's code is garbage once nothing can call it.
package lower
