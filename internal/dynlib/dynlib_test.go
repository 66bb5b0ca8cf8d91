package dynlib

import (
	"strings"
	"testing"
	"unsafe"

	"github.com/ebitengine/purego"
)

func TestCallsByName(t *testing.T) {
	libc, err := Open("libc.so.6", purego.RTLD_NOW)
	if err != nil {
		t.Fatal(err)
	}
	for range 2 { // the second time from the cache
		if length, err := libc.Call("strlen", uintptr(unsafe.Pointer(&[]byte("four\x00")[0]))); length != 4 || err != nil {
			t.Errorf("strlen gave %d, %v", length, err)
		}
		if _, err := libc.Call("no_such_function"); err == nil || !strings.Contains(err.Error(), "no_such_function") {
			t.Errorf("a missing function gave %v", err)
		}
	}
	if _, err := Open("no_such_library.so", purego.RTLD_NOW); err == nil {
		t.Error("a missing library was opened")
	}
}
