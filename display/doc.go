// Package display shows pictures and formatted text below a notebook's cell.
//
// Each call shows its output at once, keeps no tensor, and is safe from any goroutine.
// A console, or a compiled program, gets plain text instead: for a picture, one line.
// A title is always text, never markup. A tensor that cannot be shown, or a bad option,
// panics with an error that names the shape or the value.
package display
