// Package omitted names the standard packages that cells cannot import. It stands apart from package
// library so that the generator builds even when the generated files do not.
package omitted

import "strings"

const (
	needsCompiler = "it works only in a compiled program"
	needsGoTest   = "it works only under go test"
	servesKernel  = "it would publish the kernel's own state on every server that a cell starts"
)

// Each reason also covers the packages below its own.
var reasons = map[string]string{
	"unsafe":                 "cells do not lay out memory as the compiler does, and tensors must stay countable",
	"plugin":                 "the kernel cannot load compiled code",
	"embed":                  needsCompiler,
	"runtime/cgo":            needsCompiler,
	"runtime/coverage":       needsCompiler,
	"runtime/race":           needsCompiler,
	"testing":                needsGoTest,
	"crypto/mlkem/mlkemtest": needsGoTest,
	"expvar":                 servesKernel,
	"net/http/pprof":         servesKernel,
}

// Reason says why a package is left out, or is "" if it is not.
func Reason(path string) string {
	for root, reason := range reasons {
		if path == root || strings.HasPrefix(path, root+"/") {
			return reason
		}
	}
	return ""
}
