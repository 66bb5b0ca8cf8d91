// Package screen is where cells send what they show, without knowing who is looking.
//
// The process has one screen. A front end connects to it; until one does, as in a compiled
// program, each bundle's plain text goes to standard output. All functions are safe for
// concurrent use.
package screen

import (
	"fmt"
	"sync/atomic"
)

// A Bundle is one thing to show in several forms, keyed by MIME type.
// Text is a string, and binary data such as PNG is a []byte.
type Bundle = map[string]any

var connected atomic.Pointer[func(Bundle)]

// Connect sends all later bundles to sink, in place of any earlier one. A nil sink disconnects.
// The sink runs on the goroutine that calls Show, so it must be safe for concurrent use.
func Connect(sink func(Bundle)) {
	if sink == nil {
		connected.Store(nil)
		return
	}
	connected.Store(&sink)
}

// Show hands b to the sink, which may keep it.
func Show(b Bundle) {
	if sink := connected.Load(); sink != nil {
		(*sink)(b)
	} else if text, ok := b["text/plain"]; ok {
		fmt.Println(text)
	}
}
