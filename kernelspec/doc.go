// Package kernelspec registers the kernel with Jupyter, and removes it again.
//
// An installed kernel is one folder that holds kernel.json, the logos and a copy
// of the binary, so it keeps working when the checkout moves or goes. A folder
// of the same name that something else installed is never touched.
package kernelspec
