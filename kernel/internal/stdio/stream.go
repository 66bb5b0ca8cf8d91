package stdio

import (
	"errors"
	"io"
	"os"
	"unicode/utf8"

	"golang.org/x/sys/unix"
)

// A stream is a descriptor that has been pointed at a pipe.
type stream struct {
	name     string
	fd       int
	original *os.File // where fd pointed before
	reader   *os.File
	writer   *os.File // keeps the pipe from hanging up if a cell closes fd
	held     string   // the first bytes of an unfinished character
}

func redirect(name string, fd int) (*stream, error) {
	saved, err := unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	s := &stream{name: name, fd: fd, original: os.NewFile(uintptr(saved), name)}
	if s.reader, s.writer, err = os.Pipe(); err != nil {
		s.original.Close()
		return nil, err
	}
	// Fd also makes the pipe blocking, which those who write to fd expect.
	if err := unix.Dup2(int(s.writer.Fd()), fd); err != nil {
		s.restore()
		return nil, err
	}
	return s, nil
}

func (s *stream) restore() {
	_ = unix.Dup2(int(s.original.Fd()), s.fd) // there is nowhere to report a failure
	s.original.Close()
	s.writer.Close()
	// A write may be under way, and closing the pipe under it would raise SIGPIPE.
	go func() {
		_, _ = io.Copy(io.Discard, s.reader)
		s.reader.Close()
	}()
}

// read returns the text that is in the pipe now. Unless all is set, it keeps
// an unfinished last character for the next call.
func (s *stream) read(buffer []byte, all bool) string {
	text := s.held
	if poll(0, s.reader) != nil {
		n, _ := s.reader.Read(buffer) // a pipe that polls as readable does not fail
		text += string(buffer[:n])
	}
	end := len(text)
	if !all {
		end = wholeCharacters(text)
	}
	s.held = text[end:]
	return text[:end]
}

// wholeCharacters returns the length of text without an unfinished last character.
func wholeCharacters(text string) int {
	for i := len(text) - 1; i >= max(0, len(text)-utf8.UTFMax); i-- {
		if utf8.RuneStart(text[i]) && !utf8.FullRuneInString(text[i:]) {
			return i
		}
	}
	return len(text)
}

const forever = -1

// poll returns the first of files that can be read without waiting, or nil if
// none can within the timeout, which is in milliseconds.
func poll(timeout int, files ...*os.File) *os.File {
	fds := make([]unix.PollFd, len(files))
	for i, file := range files {
		fds[i] = unix.PollFd{Fd: int32(file.Fd()), Events: unix.POLLIN}
	}
	for {
		if _, err := unix.Poll(fds, timeout); !errors.Is(err, unix.EINTR) {
			break
		}
	}
	for i, fd := range fds {
		if fd.Revents != 0 {
			return files[i]
		}
	}
	return nil
}
