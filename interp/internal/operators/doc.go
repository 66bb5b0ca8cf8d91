// Package operators gives Go's operators a meaning on tensors, by rewriting each as a call: a + b becomes a.Add(b).
//
// No such operator is valid Go, so only code that go/types has rejected is looked at:
//
//  1. The failed check has recorded every type that does not depend on an operator on tensors. A typer
//     works out the others, each once, so a chain of declarations costs no more than its length.
//  2. A finder lists the operations, and the mistakes: operators on tensors that have no meaning.
//  3. Each operation is replaced by its method form, which has the same extent, and the operator's
//     position for its call. Then the code is checked again, and nothing later knows of operators.
//
// An operation's method form exists as syntax, in rewrite.go, and as text for people, in text.go.
package operators
