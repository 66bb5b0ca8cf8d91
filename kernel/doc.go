// Package kernel speaks Jupyter's messaging protocol, version 5.5, for a [Language].
//
// Requests on the shell channel run one at a time, in order. The control
// channel and the heartbeat are served apart from them, so they answer while a
// cell runs. Every request gets a reply, between a busy and an idle status.
//
// A language prints by writing to os.Stdout and os.Stderr. While [Kernel.Serve]
// runs, it owns those descriptors and the signals SIGINT and SIGTERM, so a
// process serves one kernel at a time. Whatever was printed before a display, a
// result or an error is sent before it. A language reads with [Kernel.ReadInput].
package kernel
