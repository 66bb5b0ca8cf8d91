package stdio

import (
	"os"
	"os/exec"
	"runtime/debug"
	"syscall"
)

// relayScript waits for a line or the end of its input, and then copies
// descriptor 3 to its output and to the files that are its arguments. It discards the rest of its input.
// Some front ends interrupt every descendant of a kernel, and the output may have lost its reader.
const relayScript = `trap '' INT PIPE; read -r line; tee -a "$@" <&3 & cat >/dev/null; wait`

// relayCrashes sends the process's last words to the real standard error, and to record unless that is nil.
//
// Pointing debug.SetCrashOutput there is not enough. The runtime leaves the
// "fatal error" line out of that copy, and it still writes to descriptor 2 with
// all goroutines stopped, so a report longer than the pipe hangs the process.
// The copy therefore only wakes a shell, which takes over reading the pipe. The
// shell wakes on an exit too, and so saves the message of a log.Fatal.
func relayCrashes(stderr *stream, record *os.File) (stop func(), err error) {
	wakeUp, crashOutput, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer wakeUp.Close()
	defer crashOutput.Close() // SetCrashOutput keeps a duplicate

	relay := exec.Command("/bin/sh", "-c", relayScript, "sh")
	relay.Env = []string{"PATH=/usr/bin:/bin:" + os.Getenv("PATH")}
	relay.Stdin, relay.Stdout = wakeUp, stderr.original
	relay.ExtraFiles = []*os.File{stderr.reader}
	if record != nil { // by descriptor, since the next kernel may have taken its name by then
		relay.Args, relay.ExtraFiles = append(relay.Args, "/dev/fd/4"), append(relay.ExtraFiles, record)
	}
	relay.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // interrupts go to our whole group
	if relay.Start() != nil {
		// With no shell, the plain copy is the best that there is.
		return stopCrashOutput, debug.SetCrashOutput(stderr.original, debug.CrashOptions{})
	}

	stop = func() {
		_ = relay.Process.Kill() // fails only if it is dead already
		_ = relay.Wait()
		stopCrashOutput()
	}
	if err := debug.SetCrashOutput(crashOutput, debug.CrashOptions{}); err != nil {
		stop()
		return nil, err
	}
	return stop, nil
}

func stopCrashOutput() {
	_ = debug.SetCrashOutput(nil, debug.CrashOptions{}) // cannot fail without a file
}
