// Package conformance tests that a cell does what go run does, on Go's own test programs and on generated ones.
package conformance
