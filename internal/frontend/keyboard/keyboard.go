// Package keyboard is where cells get their standard input, without knowing who is typing.
//
// A front end must be asked for each line, and the kernel cannot tell when a file descriptor is being read.
// So once a front end has connected, cells read from here and not from descriptor 0.
package keyboard

import "sync/atomic"

// A Source reads as an io.Reader does, but returns context.Canceled once cancelled is closed.
// It must be safe for concurrent use.
type Source func(p []byte, cancelled <-chan struct{}) (int, error)

var connected atomic.Pointer[Source]

// Connect takes all later input from source. A nil source disconnects.
func Connect(source Source) {
	if source == nil {
		connected.Store(nil)
		return
	}
	connected.Store(&source)
}

// Connected returns the source, or nil if there is none.
func Connected() Source {
	if source := connected.Load(); source != nil {
		return *source
	}
	return nil
}
