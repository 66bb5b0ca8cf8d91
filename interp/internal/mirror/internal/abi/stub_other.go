//go:build !amd64

package abi

import (
	"errors"
	"fmt"
	"reflect"
	"runtime"
)

// NewStub fails: only amd64 has a table of stubs.
func NewStub(reflect.Value) (Code, error) {
	return Code{}, fmt.Errorf("%w: exported methods need amd64, and this is %s", errors.ErrUnsupported, runtime.GOARCH)
}
