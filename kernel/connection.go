package kernel

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net"
	"os"
	"strconv"
)

// A Connection says where a kernel listens and how its messages are signed.
type Connection struct {
	Transport string `json:"transport"` // "tcp", the default, or "ipc"
	IP        string `json:"ip"`        // for ipc, the start of the sockets' paths

	ShellPort     int `json:"shell_port"`
	ControlPort   int `json:"control_port"`
	IOPubPort     int `json:"iopub_port"`
	StdinPort     int `json:"stdin_port"`
	HeartbeatPort int `json:"hb_port"`

	SignatureScheme string `json:"signature_scheme"`
	Key             string `json:"key"` // if empty, messages are not signed

	// Supervisor, if set, is the process ID of the kernel's parent, and SIGTERM is passed on to that.
	// A scheduler signals every process of a job, and the parent decides how the job stops.
	Supervisor int `json:"supervisor,omitempty"`

	file string // that it was read from, if any
}

// ReadConnection reads the connection file that Jupyter writes for a kernel.
func ReadConnection(path string) (Connection, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return Connection{}, fmt.Errorf("read connection file: %w", err)
	}
	connection, err := parseConnection(data)
	if err != nil {
		return Connection{}, fmt.Errorf("connection file %s: %w", path, err)
	}
	connection.file = path
	return connection, nil
}

func parseConnection(data []byte) (Connection, error) {
	var file struct {
		Connection
		CurvePublicKey string `json:"curve_publickey"`
		CurveSecretKey string `json:"curve_secretkey"`
	}
	if err := json.Unmarshal(data, &file); err != nil {
		return Connection{}, err
	}
	if file.CurvePublicKey != "" || file.CurveSecretKey != "" {
		return Connection{}, errors.New("CURVE encryption is not supported: " +
			"turn off Jupyter's transport encryption, and use the ipc transport to keep traffic private")
	}
	return file.Connection, file.validate()
}

func (c Connection) validate() error {
	if c.Transport != "" && c.Transport != "tcp" && c.Transport != "ipc" {
		return fmt.Errorf("transport %q is not supported: use tcp or ipc", c.Transport)
	}
	if c.SignatureScheme != "" && c.SignatureScheme != "hmac-sha256" {
		return fmt.Errorf("signature scheme %q is not supported: use hmac-sha256", c.SignatureScheme)
	}
	for channel, port := range c.ports() {
		if port < 1 || port > math.MaxUint16 {
			return fmt.Errorf("the %s port is missing or out of range", channel)
		}
	}
	return nil
}

func (c Connection) ports() map[channel]int {
	return map[channel]int{
		shellChannel:     c.ShellPort,
		controlChannel:   c.ControlPort,
		iopubChannel:     c.IOPubPort,
		stdinChannel:     c.StdinPort,
		heartbeatChannel: c.HeartbeatPort,
	}
}

// endpoint returns what to pass to net.Listen for a port.
func (c Connection) endpoint(port int) (network, address string) {
	if c.Transport == "ipc" {
		return "unix", fmt.Sprintf("%s-%d", c.IP, port)
	}
	host := cmp.Or(c.IP, "127.0.0.1") // to net.Listen, no host means every interface
	if host == "*" {
		host = ""
	}
	return "tcp", net.JoinHostPort(host, strconv.Itoa(port))
}
