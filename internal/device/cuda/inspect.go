package cuda

// A library's version is known only by loading it and asking. To do that in a child process, the
// program starts itself under another name. A C constructor answers and exits before Go starts, so
// that takes milliseconds, and works in any program that uses this package.

/*
#cgo LDFLAGS: -ldl
#define _GNU_SOURCE
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CHILD_NAME "gokernel-inspect-library"
#define ANSWER_BYTES 8192

// The arguments are the function that gives the version, the library, and what to open before it.
static void inspect(int count, char **arguments, char *answer) {
	for (int i = 2; i < count; i++) dlopen(arguments[i], RTLD_NOW);
	void *library = dlopen(arguments[1], RTLD_NOW);
	void *getter = library ? dlsym(library, arguments[0]) : NULL;
	Dl_info place;
	if (!getter || !dladdr(getter, &place)) {
		snprintf(answer, ANSWER_BYTES, "\nfailed:%s", dlerror());
		return;
	}
	int version[3] = {0};
	if (strcmp(arguments[0], "nvrtcVersion") == 0) {
		((int (*)(int *, int *))getter)(&version[0], &version[1]);
	} else {
		for (int property = 0; property < 3; property++) ((int (*)(int, int *))getter)(property, &version[property]);
	}
	size_t (*runtime)(void) = dlsym(library, "cudnnGetCudartVersion");
	snprintf(answer, ANSWER_BYTES, "\nloaded:%d %d %d %zu:%s",
		version[0], version[1], version[2], runtime ? runtime() / 1000 : 0, place.dli_fname);
}

static int child_would_answer;

static int can_inspect_in_child(void) { return child_would_answer; }

#ifdef __GLIBC__ // no other C library gives a constructor the arguments
__attribute__((constructor)) static void answer_as_child(int count, char **arguments) {
	child_would_answer = 1;
	if (count < 3 || strcmp(arguments[0], CHILD_NAME) != 0) return;
	sigaction(SIGINT, &(struct sigaction){.sa_handler = SIG_IGN}, NULL); // an interrupt is for the kernel
	char answer[ANSWER_BYTES];
	inspect(count - 1, arguments + 1, answer);
	_exit(write(STDOUT_FILENO, answer, strlen(answer)) < 0);
}
#endif
*/
import "C"

import (
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"syscall"
	"unsafe"
)

// inspect loads a copy, here or in a child process, and fills in its path and versions.
func (c *candidate) inspect(inChild bool) error {
	arguments := append([]string{c.versionGetter, c.file}, c.dependencyFiles()...)
	var answer string
	if inChild && C.can_inspect_in_child() != 0 {
		answer = inspectInChild(arguments)
	}
	if answer == "" {
		answer = inspectHere(arguments)
	}
	_, facts, loaded := strings.Cut(answer, "\nloaded:")
	if !loaded {
		_, reason, _ := strings.Cut(answer, "\nfailed:")
		return fmt.Errorf("could not be loaded: %s", reason)
	}
	var major int
	numbers, path, _ := strings.Cut(facts, ":")
	_, err := fmt.Sscan(numbers, &c.version[0], &c.version[1], &c.version[2], &major)
	c.path = path
	if c.major == 0 {
		c.major = major
	}
	return err
}

// inspectInChild gives "" if no child can be started, as when the program was itself started through ld.so.
func inspectInChild(arguments []string) string {
	child := &exec.Cmd{Path: "/proc/self/exe", Args: append([]string{C.CHILD_NAME}, arguments...)}
	child.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	answer, err := child.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && !exit.Exited() {
		return "\nfailed:" + exit.Error()
	}
	if err != nil {
		return ""
	}
	return string(answer)
}

func inspectHere(arguments []string) string {
	pointers := make([]*C.char, len(arguments))
	for i, argument := range arguments {
		pointers[i] = C.CString(argument)
		defer C.free(unsafe.Pointer(pointers[i]))
	}
	var answer [C.ANSWER_BYTES]C.char
	C.inspect(C.int(len(pointers)), &pointers[0], &answer[0])
	return C.GoString(&answer[0])
}
