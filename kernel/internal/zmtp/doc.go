// Package zmtp is the listening side of the ZeroMQ sockets that a kernel needs.
//
// It takes the handshake and the framing from zmq4.Conn, but not zmq4's
// sockets, in which one faulty client can block the others, grow the heap
// without bound or crash the process. Here every peer has its own goroutines
// and its own bounded queue, and one that breaks a limit is disconnected.
//
// There is no ZeroMQ security mechanism: callers authenticate what they receive.
package zmtp
