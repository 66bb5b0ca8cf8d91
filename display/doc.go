// Package display shows pictures, plots, progress and formatted text below a notebook's cell.
//
// [Image], [Images], [Stack], [Plot], [Scatter], [Hist] and [Show] add their output at once, and keep no tensor.
// [Interact] runs a function again whenever a slider, a checkbox or a dropdown changes.
//
// [Live], [Curves] and [Progress] give displays that update in place. Call their methods in every
// iteration: they draw only as often as takes about an eightieth of the time, and in between compute
// nothing. However the cell ends, they then show their last state and hold no tensor. One that is
// used again in a later cell appears again below that cell.
//
// All of it is safe from any goroutine. A console, or a compiled program, gets plain text instead:
// for a picture, one line. Titles and labels are always text, never markup. A tensor that cannot be
// shown, or a bad option, panics with an error that names the shape or the value.
//
//gokernel:borrows
package display
