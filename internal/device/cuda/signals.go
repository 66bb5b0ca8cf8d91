package cuda

// While it compiles, NVRTC up to 13.0 calls signal() to take over SIGINT and SIGTERM, and then to put
// the handlers back without the SA_ONSTACK flag that Go's need. An interrupt during the compilation
// would end the process, and one at any time after it could crash it. So the executable has a
// signal() of its own, which the dynamic loader prefers to the C library's.

/*
#cgo LDFLAGS: -Wl,--export-dynamic -ldl
#define _GNU_SOURCE
#include <dlfcn.h>
#include <signal.h>
#include <stdatomic.h>

static atomic_int compilations;

static void count_compilations(int change) { compilations += change; }

sighandler_t signal(int number, sighandler_t handler) {
	if (compilations > 0) return SIG_IGN;
	sighandler_t (*usual)(int, sighandler_t) = dlsym(RTLD_NEXT, "signal");
	return usual(number, handler);
}
*/
import "C"

// keepSignalHandlers makes signal() do nothing until release is called.
func keepSignalHandlers() (release func()) {
	C.count_compilations(1)
	return func() { C.count_compilations(-1) }
}
