package hdf5

import (
	"bufio"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"gokernel/internal/files/hdf5/worker"
	"gokernel/internal/units"
)

// pollInterval is how long an interrupt can go unseen.
const pollInterval = 20 * time.Millisecond

// usualMemory is how much a process shares with us, except while it reads larger chunks. Most reads touch little of it.
const usualMemory = 64 * units.MiB

// settings is added to a worker's environment. With glibc's own thresholds, each chunk's buffers would be fresh pages.
var settings = []string{"GOMAXPROCS=2", "GOTRACEBACK=none", "MALLOC_MMAP_THRESHOLD_=33554432", "MALLOC_TRIM_THRESHOLD_=67108864"}

// A process is a worker. One goroutine uses it at a time.
type process struct {
	command  *exec.Cmd
	socket   int
	requests *gob.Encoder
	replies  *gob.Decoder
	memory   worker.Memory
	shared   int // the memory's size

	poll    func() // of the goroutine that uses it
	awaited int    // replies
	spent   bool

	// The pool's lock guards the rest.
	files   map[uint64]bool // those that it may have open
	closing []uint64        // those that were closed while it was busy
	idle    bool
	retire  *time.Timer
}

// errCrashed may be an accident, such as a signal, so what causes it is tried twice.
var errCrashed = errors.New("the file is probably corrupt: the process that runs libhdf5 crashed on it, twice")

func start() (_ *process, err error) {
	defer func() {
		if err != nil { // not wrapped, or a PathError would pass for the file's own
			err = errors.New("the process that runs libhdf5 cannot be started: " + err.Error())
		}
	}()
	// The sockets block, which answers sooner than Go's poller does.
	sockets, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	theirs := os.NewFile(uintptr(sockets[1]), "socket")
	defer theirs.Close()
	p := &process{socket: sockets[0], files: map[uint64]bool{}}
	if err := p.launch(theirs); err != nil {
		p.release()
		return nil, err
	}
	p.requests, p.replies = gob.NewEncoder(p), gob.NewDecoder(bufio.NewReader(p))
	return p, nil
}

func (p *process) launch(socket *os.File) error {
	memory, err := unix.MemfdCreate(worker.Name, unix.MFD_CLOEXEC)
	if err != nil {
		return err
	}
	p.memory.File = os.NewFile(uintptr(memory), "memory")
	timeout := unix.NsecToTimeval(pollInterval.Nanoseconds())
	if err := errors.Join(p.share(usualMemory), unix.SetsockoptTimeval(p.socket, unix.SOL_SOCKET, unix.SO_RCVTIMEO, &timeout)); err != nil {
		return err
	}
	p.command = &exec.Cmd{
		Path:        "/proc/self/exe", // which is there even if an upgrade has removed the binary
		Args:        []string{worker.Name},
		Env:         append(os.Environ(), settings...),
		ExtraFiles:  []*os.File{socket, p.memory.File},
		SysProcAttr: &syscall.SysProcAttr{Setpgid: true}, // interrupts go to our whole group
	}
	return p.command.Start()
}

// share resizes the shared memory, which must not be in use.
func (p *process) share(size int) error {
	if size == p.shared {
		return nil
	}
	p.shared = size
	return p.memory.File.Truncate(int64(size))
}

// kill does not wait, since a process that is stuck on a network disk takes long to die.
func (p *process) kill() {
	_ = p.command.Process.Kill() // it fails only if it is dead already
	p.release()
	go func() { _ = p.command.Wait() }()
}

func (p *process) release() {
	_ = unix.Close(p.socket)
	p.memory.Unmap()
	_ = p.memory.File.Close()
}

// Write implements [io.Writer], for the encoder.
func (p *process) Write(b []byte) (done int, err error) {
	for done < len(b) {
		n, err := unix.SendmsgN(p.socket, b[done:], nil, nil, unix.MSG_NOSIGNAL)
		if err != nil && !errors.Is(err, unix.EINTR) {
			return done, err
		}
		done += n
	}
	return done, nil
}

// Read implements [io.Reader], for the decoder. It polls while it waits.
func (p *process) Read(b []byte) (int, error) {
	for {
		p.poll()
		n, err := unix.Read(p.socket, b)
		switch {
		case n > 0:
			return n, nil
		case !errors.Is(err, unix.EAGAIN) && !errors.Is(err, unix.EINTR):
			return 0, io.ErrClosedPipe
		}
	}
}

// send leaves it to receive to find that the process has died.
func (p *process) send(r worker.Request) {
	if r.Op != worker.Close {
		p.awaited++
	}
	_ = p.requests.Encode(r)
}

func (p *process) receive() (reply worker.Reply, err error) {
	if err := p.replies.Decode(&reply); err != nil {
		return reply, p.causeOfDeath()
	}
	p.awaited--
	p.spent = p.spent || reply.Spent
	if reply.Err != "" {
		return reply, errors.New(reply.Err)
	}
	return reply, nil
}

func (p *process) causeOfDeath() error {
	_ = p.command.Process.Kill() // in case it lives, and has sent nonsense
	_ = p.command.Wait()
	if p.command.ProcessState.ExitCode() == worker.ExitStuck {
		return errors.New("the file is corrupt: libhdf5 was caught in an endless loop by it")
	}
	return fmt.Errorf("%w (%v)", errCrashed, p.command.ProcessState)
}
