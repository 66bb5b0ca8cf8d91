package kernel

import (
	"context"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"gokernel/kernel/internal/crash"
	"gokernel/kernel/internal/wire"
	"gokernel/kernel/internal/zmtp"
)

// shutdownGrace is how long a running cell has to stop. Jupyter allows 2.5 s in all.
const shutdownGrace = 1500 * time.Millisecond

// A Kernel connects a Language to Jupyter's front ends.
type Kernel struct {
	language recorded
	session  *wire.Session
	sockets  []*zmtp.Socket
	iopub    *iopub
	output   *output
	input    *input
	models   *models
	panels   panels

	shell, control chan *request // of pointers, or their buffers would take megabytes
	signals        chan os.Signal
	interrupts     interrupter

	stopping chan struct{}
	stop     func() // closes stopping

	supervisor int                // see Connection
	handlers   map[string]handler // see Handle
	record     *crash.Record
	debugger   *debugger // nil unless the language is a Debugger

	// Only the goroutine that serves the shell channel uses these.
	count       int
	history     history
	pages       []page    // for the running cell's reply
	abortBefore time.Time // cells received before this were queued behind a failure
}

// New opens the connection's sockets. Requests wait until Serve, which also closes them.
func New(connection Connection, language Language) (*Kernel, error) {
	if err := connection.validate(); err != nil {
		return nil, err
	}
	listeners, err := listen(connection)
	if err != nil {
		return nil, err
	}
	k := &Kernel{
		session:  wire.NewSession(connection.Key),
		shell:    make(chan *request, maxQueuedRequests),
		control:  make(chan *request, maxQueuedRequests),
		signals:  make(chan os.Signal, maxPendingInterrupts),
		stopping: make(chan struct{}),
		handlers: map[string]handler{},
	}
	k.supervisor = connection.Supervisor
	k.stop = sync.OnceFunc(func() { close(k.stopping) })
	k.iopub = newIOPub(listeners[iopubChannel], k.session)
	k.models = &models{iopub: k.iopub, states: map[string]fields{}}
	k.output = newOutput(k.iopub, k.models)
	if language, ok := language.(Debugger); ok {
		k.debugger = &debugger{language: language, output: k.output}
	}
	k.record = connection.openCrashRecord()
	k.language = recorded{language, k.record, k.output.flush}
	k.input = &input{session: k.session, output: k.output, turn: make(chan struct{}, 1)}
	k.input.socket = zmtp.NewRouter(listeners[stdinChannel], k.input.receive)
	k.sockets = []*zmtp.Socket{
		k.iopub.socket.Socket,
		zmtp.NewRouter(listeners[shellChannel], k.receiveInto(k.shell)),
		zmtp.NewRouter(listeners[controlChannel], k.receiveInto(k.control)),
		k.input.socket,
		zmtp.NewEcho(listeners[heartbeatChannel]),
	}
	return k, nil
}

// Serve answers requests until a client asks for a shutdown, SIGTERM arrives,
// the process that started it dies or ctx ends, and then returns nil. It returns
// even if a cell ignores its interrupts. It may be called once.
func (k *Kernel) Serve(ctx context.Context) error {
	signal.Notify(k.signals, syscall.SIGINT, syscall.SIGTERM)
	defer signal.Stop(k.signals)

	defer k.closeSockets()
	defer k.stop()
	k.output.capture.LastWords = k.record.File()
	if err := k.output.capture.Start(); err != nil {
		k.record.Remove()
		return err
	}
	defer k.output.capture.Stop()

	var serving sync.WaitGroup
	serving.Go(func() { k.serveQueue(k.shell, k.serveShell) })
	serving.Go(func() { k.serveQueue(k.control, k.serveControl) })
	serving.Go(k.watchParent)

	k.handleSignals(ctx)
	k.record.Remove() // not deferred, which a panic would run too
	interrupt := func() {
		k.interrupts.shutDown()
		waitAtMost(shutdownGrace, &serving)
	}
	if language, ok := k.language.Language.(interface{ Shutdown(interrupt func()) }); ok {
		language.Shutdown(interrupt)
	} else {
		interrupt()
	}
	return nil
}

// handleSignals returns when the kernel is stopping.
func (k *Kernel) handleSignals(ctx context.Context) {
	defer k.stop()
	for {
		select {
		case received := <-k.signals:
			if handled, isMarker := received.(marker); isMarker {
				close(handled)
			} else if received != syscall.SIGTERM {
				k.interrupt(request{})
			} else if k.supervisor == 0 || k.supervisor != os.Getppid() || syscall.Kill(k.supervisor, syscall.SIGTERM) != nil {
				return
			}
		case <-ctx.Done():
			return
		case <-k.stopping:
			return
		}
	}
}

func (k *Kernel) closeSockets() {
	var closing sync.WaitGroup
	for _, socket := range k.sockets {
		closing.Go(socket.Close)
	}
	closing.Wait()
}

func waitAtMost(limit time.Duration, group *sync.WaitGroup) {
	done := make(chan struct{})
	go func() {
		group.Wait()
		close(done)
	}()
	select {
	case <-done:
	case <-time.After(limit):
	}
}
