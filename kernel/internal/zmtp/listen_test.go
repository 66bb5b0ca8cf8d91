package zmtp

import (
	"os"
	"testing"
)

func TestListenReplacesOnlyAStaleSocket(t *testing.T) {
	t.Chdir(t.TempDir()) // a socket's path must be short
	first, err := Listen("unix", "socket")
	if err != nil {
		t.Fatal(err)
	}
	if _, err := Listen("unix", "socket"); err == nil {
		t.Error("replaced a socket that is in use")
	}

	first.(unixListener).Listener.Close() // as when its process is killed
	second, err := Listen("unix", "socket")
	if err != nil {
		t.Fatalf("over a stale socket: %v", err)
	}
	second.Close()

	if err := os.WriteFile("file", nil, 0o644); err != nil {
		t.Fatal(err)
	}
	if _, err := Listen("unix", "file"); err == nil {
		t.Error("replaced an ordinary file")
	}
}
