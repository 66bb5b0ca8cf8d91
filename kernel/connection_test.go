package kernel

import (
	"net"
	"strings"
	"testing"
)

const somePorts = `"shell_port": 1, "control_port": 2, "iopub_port": 3, "stdin_port": 4, "hb_port": 5`

func TestEndpoints(t *testing.T) {
	for fields, want := range map[string]string{
		`"key": ""`:                             "tcp 127.0.0.1:1",
		`"ip": "::1"`:                           "tcp [::1]:1",
		`"ip": "*"`:                             "tcp :1",
		`"transport": "ipc", "ip": "/run/name"`: "unix /run/name-1",
	} {
		connection, err := parseConnection([]byte("{" + somePorts + "," + fields + "}"))
		network, address := connection.endpoint(connection.ShellPort)
		if got := network + " " + address; got != want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", fields, got, err, want)
		}
	}
}

func TestUnusableConnectionsAreExplained(t *testing.T) {
	for fields, want := range map[string]string{
		`"curve_secretkey": "x"`:         "CURVE",
		`"transport": "udp"`:             `transport "udp"`,
		`"signature_scheme": "hmac-md5"`: `scheme "hmac-md5"`,
		`"hb_port": 0`:                   "heartbeat port",
		`"iopub_port": 65536`:            "iopub port",
		`"key": 7`:                       "key",
	} {
		_, err := parseConnection([]byte("{" + somePorts + "," + fields + "}"))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want a mention of %s", fields, err, want)
		}
	}
}

func TestNewBindsEveryChannelOrNone(t *testing.T) {
	t.Chdir(t.TempDir())
	taken, err := net.Listen("unix", "k-3")
	if err != nil {
		t.Fatal(err)
	}
	if _, err := New(ipcConnection(), &testLanguage{}); err == nil || !strings.Contains(err.Error(), "iopub") {
		t.Fatalf("got %v, want an error that names the iopub channel", err)
	}
	taken.Close()
	listeners, err := listen(ipcConnection())
	if err != nil {
		t.Fatalf("a channel was left bound: %v", err)
	}
	for _, listener := range listeners {
		listener.Close()
	}
}

func ipcConnection() Connection {
	return Connection{Transport: "ipc", IP: "k", ShellPort: 1, ControlPort: 2, IOPubPort: 3, StdinPort: 4, HeartbeatPort: 5}
}
