package lower

import (
	"reflect"
	"testing"
	"unsafe"
)

func TestAViewIsWhatReflectWouldMake(t *testing.T) {
	words := []string{"a", "b"}
	got, want := viewOf(reflect.TypeOf(words)).of(unsafe.Pointer(&words)), reflect.ValueOf(&words).Elem()
	if *(*valueWords)(unsafe.Pointer(&got)) != *(*valueWords)(unsafe.Pointer(&want)) || unsafe.Sizeof(got) != unsafe.Sizeof(valueWords{}) {
		t.Error("reflect.Value has another layout. Look at valueWords in registers.go.")
	}
}
