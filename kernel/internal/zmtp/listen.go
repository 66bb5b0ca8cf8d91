package zmtp

import (
	"errors"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"syscall"
)

// Listen is net.Listen, except that it replaces a Unix socket left by a dead process, and
// removes its own even if the working directory has changed by then.
func Listen(network, address string) (net.Listener, error) {
	if network != "unix" {
		return net.Listen(network, address)
	}
	path, err := filepath.Abs(address) // which may be too long to bind
	if err != nil {
		return nil, err
	}
	if isStaleSocket(address) {
		if err := os.Remove(address); err != nil {
			return nil, err
		}
	}
	listener, err := net.ListenUnix(network, &net.UnixAddr{Name: address, Net: network})
	if err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false)
	return unixListener{listener, path}, nil
}

type unixListener struct {
	net.Listener
	path string
}

func (l unixListener) Close() error {
	os.Remove(l.path)
	return l.Listener.Close()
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
