// Package check parses a cell and type-checks it against the cells before it.
//
// A cell mixes what Go keeps apart, so it is checked in three rounds, each in a package scope that is
// filled afresh with the names that the cell mentions:
//
//  1. Types, constants, and the signatures of functions and methods.
//  2. The statements, as the body of one function. That gives the types of the new variables,
//     which are then hoisted to package level.
//  3. The bodies of the functions and methods, which can thus use those variables.
//
// The result is a list of plain functions. Every notebook variable and function that they use
// is an object from outside, which stays the same object for as long as its name keeps its type.
// That is how earlier callers come to see a redefinition.
//
// A package from the notebook's module is checked whole, as Go does. Its functions, like generic ones, are
// kept as source until a cell needs them; see [Cell.Code].
package check
