// Package stdio captures what the process writes to descriptors 1 and 2.
//
// Working on descriptors catches the output of every goroutine, of C code and
// of child processes. Output is passed on in batches, at a rate that Jupyter's
// server accepts. A faster writer fills a pipe and waits, so nothing is lost
// and memory does not grow.
package stdio
