// Package arrayfile reads and writes files that hold an array.
//
// Reading knows a format by its content, and writing by the path's extension. A format is one
// entry in the table in format.go.
//
// Values are never rescaled. An element type that dtype lacks becomes the narrowest that holds it.
// A file is read right or not at all: what is not understood is an error that gives the path and
// the cause. No size in a header is believed, or allocated, until the file is known to be long
// enough to hold it.
//
// An image is height×width, with pages as a first axis and samples (colour) as a last one where
// there are several. Palettes are expanded to 8-bit RGB, and a one-bit image is true where it is
// white. Other grey values are the stored ones, whichever end of the scale stands for white.
// Thumbnails are skipped.
package arrayfile
