package abi

import (
	"reflect"
	"strings"
	"testing"
)

func TestEveryStubThenNoMore(t *testing.T) {
	first := stubs.used
	t.Cleanup(func() { stubs.used = first })

	type function = func(int, float64, string) (int, float64, string)
	for i := first; i < stubCount; i++ {
		code, err := NewStub(reflect.ValueOf(func(n int, x float64, s string) (int, float64, string) { return n + i, x, s }))
		if err != nil {
			t.Fatalf("stub %d: %v", i, err)
		}
		fn := code.Func(reflect.TypeFor[function]()).Interface().(function)
		if n, x, s := fn(1, 2.5, "three"); n != 1+i || x != 2.5 || s != "three" {
			t.Fatalf("stub %d returned %v, %v, %q", i, n, x, s)
		}
	}
	if _, err := NewStub(reflect.ValueOf(func() {})); err == nil || !strings.Contains(err.Error(), "restart the kernel") {
		t.Errorf("with no stubs left, the error is %v", err)
	}
}
