//go:build !(linux && amd64)

package library

// Package syscall differs from one platform to the next, and its symbols are generated for one.
var system map[string]compiled
