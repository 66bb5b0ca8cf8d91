package toolchain

import (
	"fmt"
	"math/rand/v2"
	"os"
	"reflect"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"strings"
	"sync"
	"testing"
	"unsafe"

	"github.com/petermattis/goid"
)

func TestGoidReadsTheGoroutinesNumber(t *testing.T) {
	var group sync.WaitGroup
	for range 3 {
		group.Go(func() {
			if stack := string(debug.Stack()); !strings.HasPrefix(stack, fmt.Sprintf("goroutine %d ", goid.Get())) {
				t.Errorf("Upgrade github.com/petermattis/goid, which gives %d in\n%s", goid.Get(), stack)
			}
		})
	}
	group.Wait()
}

func TestStacksAreMeasuredAndLimitedAsAssumed(t *testing.T) {
	stacks := []metrics.Sample{{Name: "/memory/classes/heap/stacks:bytes"}}
	if metrics.Read(stacks); stacks[0].Value.Kind() != metrics.KindUint64 || stacks[0].Value.Uint64() == 0 {
		t.Errorf("The runtime no longer reports %s. Look at stackBytes in rt/depth.go.", stacks[0].Name)
	}
	limit := debug.SetMaxStack(1 << 30)
	debug.SetMaxStack(limit)
	if limit < 512<<20 || limit >= 1024<<20 {
		t.Errorf("Stacks may now grow to %d bytes, so 512 MiB is not their last doubling. Look at largestStack in rt/depth.go.", limit)
	}
}

func TestFunctionsAreNamedAsAssumed(t *testing.T) {
	nameOf := func(function any) string { return runtime.FuncForPC(reflect.ValueOf(function).Pointer()).Name() }
	if name := nameOf(sync.OnceFunc(func() {})); !strings.Contains(name, ".func") {
		t.Errorf("A closure is now named %s. Look at hidesState.", name)
	}
	if name := nameOf(reflect.MakeFunc(reflect.TypeFor[func()](), nil).Interface()); !strings.HasPrefix(name, "reflect.") {
		t.Errorf("A function from reflect.MakeFunc is now named %s. Look at hidesState.", name)
	}
	if name := nameOf(os.Remove); name != "os.Remove" {
		t.Errorf("os.Remove is now named %s. Look at probeFunctionValue.", name)
	}
}

func TestAFuncValueIsOnePointerThatTellsClosuresApart(t *testing.T) {
	address := func(f func()) unsafe.Pointer { return *(*unsafe.Pointer)(unsafe.Pointer(&f)) }
	made := func() func() { return reflect.MakeFunc(reflect.TypeFor[func()](), nil).Interface().(func()) }
	a, b := made(), made()
	copied := reflect.ValueOf(a).Interface().(func())
	if unsafe.Sizeof(a) != unsafe.Sizeof(uintptr(0)) || address(a) == address(b) || address(a) != address(copied) {
		t.Error("A func value is no longer the address of its closure. Look at funcAddress in rt/funcvalue.go.")
	}
}

func TestAGeneratorsStateHasTheNameThatSnapshotsKnow(t *testing.T) {
	fields := slices.Collect(reflect.TypeFor[rand.ChaCha8]().Fields())
	if !slices.ContainsFunc(fields, func(f reflect.StructField) bool { return f.Type.String() == "chacha8rand.State" }) {
		t.Error("rand.ChaCha8 no longer holds a chacha8rand.State. Look at plainTypes in package snapshot.")
	}
}
