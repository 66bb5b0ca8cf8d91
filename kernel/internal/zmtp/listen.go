package zmtp

import (
	"errors"
	"io/fs"
	"net"
	"os"
	"syscall"
)

// Listen is net.Listen, except that it replaces a Unix socket left by a dead process.
func Listen(network, address string) (net.Listener, error) {
	if network == "unix" && isStaleSocket(address) {
		if err := os.Remove(address); err != nil {
			return nil, err
		}
	}
	return net.Listen(network, address)
}

func isStaleSocket(path string) bool {
	info, err := os.Lstat(path)
	if err != nil || info.Mode().Type() != fs.ModeSocket {
		return false
	}
	conn, err := net.Dial("unix", path)
	if err == nil {
		conn.Close()
	}
	return errors.Is(err, syscall.ECONNREFUSED)
}
