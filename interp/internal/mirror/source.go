package mirror

import (
	"go/types"
	"reflect"
)

// Source gives the type that a dynamic type stands for, or nil if no cell has used it. It is for the compiling goroutine.
func (u *Universe) Source(dynamic reflect.Type) types.Type {
	if t := u.owner(dynamic); t != nil {
		return t.source
	}
	return nil
}
