package cuda

import (
	"errors"
	"os"
	"syscall"
	"testing"
	"unsafe"
)

// disposition gives the kernel's record of a signal's handler and flags.
func disposition(t *testing.T, signal syscall.Signal) (action [4]uintptr) {
	t.Helper()
	const maskBytes = 8
	if _, _, err := syscall.RawSyscall6(syscall.SYS_RT_SIGACTION, uintptr(signal), 0, uintptr(unsafe.Pointer(&action)), maskBytes, 0, 0); err != 0 {
		t.Fatal(err)
	}
	return action
}

func TestCompilingLeavesTheSignalHandlersAlone(t *testing.T) {
	compiler, err := LoadCompiler(Target{Major: 13, Capability: 90})
	if missing := (*MissingLibraryError)(nil); errors.As(err, &missing) && os.Getenv("GOKERNEL_DEVICE") != "cuda" {
		t.Skip("NVRTC is not installed")
	} else if err != nil {
		t.Fatal(err)
	}
	handlers := func() [2][4]uintptr {
		return [2][4]uintptr{disposition(t, syscall.SIGINT), disposition(t, syscall.SIGTERM)}
	}
	before, compiled := handlers(), make(chan error, 1)
	go func() {
		_, err := compiler.Compile(`extern "C" __global__ void f(float* x) { *x = sin(*x); }`)
		compiled <- err
	}()
	for done := false; !done; {
		done = len(compiled) > 0
		if now := handlers(); now != before {
			t.Fatalf("the handlers went from %x to %x", before, now)
		}
	}
	if err := <-compiled; err != nil {
		t.Fatal(err)
	}
}
