// Package operators gives Go's operators a meaning on tensors, by rewriting each as a call: a + b becomes a.Add(b).
//
// No such operator is valid Go, so only code that go/types has rejected is looked at:
//
//  1. The failed check has recorded every type that does not depend on an operator on tensors. A typer
//     works out the others, each once, so a chain of declarations costs no more than its length.
//  2. A finder lists the operations, and the mistakes: operators on tensors that have no meaning.
//  3. Each operation is replaced by a call that has the same extent, and the operator's position.
//     Then the code is checked again. Package lower makes each such call that of the method; see [MethodOf].
//
// The method forms that people read, in %%plain and in errors, are written from the source in text.go.
package operators
