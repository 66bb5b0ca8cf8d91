// Package files reads and writes files that hold arrays.
//
// Reading recognises a format by the file's content, and writing by the path's extension. Each format is
// a package, listed in formats.go. [File.Find] reads only an array's header, and its data is then decoded
// straight into the caller's memory. A [Handle] stays open between jobs, and reads parts of arrays.
// Data is row-major and little-endian, and a Bool is one byte, 0 or 1.
//
// Text is the last resort, since it has no magic number. Nothing in a file is run, and the one C library,
// libhdf5, is kept in a child process. A name in a file opens only files in or beneath that file's folder.
//
// Values are never rescaled. An element type that dtype lacks becomes the narrowest that holds it.
// A file is read right or not at all: what is not understood is an error that gives the path and
// the cause. A header may lie, so nothing is allocated until the file is known to be long enough
// for the size that it claims, at the best ratio that its compression can reach.
//
// An image is height×width, with pages as a first axis and samples (colour) as a last one where
// there are several. Palettes are expanded to 8-bit RGB, unless they only colour a TIFF's counts, and a
// one-bit image is true where it is white. Other grey values are the stored ones, whichever end of the
// scale stands for white. Thumbnails are skipped.
package files
