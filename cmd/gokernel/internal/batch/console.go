package batch

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"time"

	"gokernel/internal/frontend/ipynb"
)

// A console prints progress and the cells' streams. A stalled reader does not block the run or its exit.
type console struct {
	queue    chan<- printout
	drained  chan struct{}
	midLine  bool
	updating map[string]*updates // by display ID
}

type updates struct{ first, lastPrinted time.Time }

type printout struct {
	to   io.Writer
	text string
}

func newConsole() *console {
	queue := make(chan printout)
	c := &console{queue: queue, drained: make(chan struct{}), updating: map[string]*updates{}}
	go func() {
		defer close(c.drained)
		for p := range unbounded(queue) {
			_, _ = io.WriteString(p.to, p.text) // the notebook has it too
		}
	}()
	return c
}

func (c *console) stream(name, text string) {
	to := os.Stdout
	if name == "stderr" {
		to = os.Stderr
	}
	c.queue <- printout{to, text}
	c.midLine = !strings.HasSuffix(text, "\n")
}

var ansiStyle = regexp.MustCompile("\x1b\\[[0-9;]*m")

// note prints a line of our own, on standard error.
func (c *console) note(format string, args ...any) {
	text := ansiStyle.ReplaceAllString(fmt.Sprintf(format, args...), "") + "\n"
	if c.midLine {
		text = "\n" + text
	}
	c.stream("stderr", text)
}

// display prints the text of a changing display, such as a progress bar. It does so at growing
// intervals, to keep the log of a long run short.
func (c *console) display(content ipynb.Content) {
	const shortestPause = 2 * time.Second
	var text string
	switch id := content.Transient.DisplayID; {
	case id == "" || !content.Data.Get("text/plain", &text):
	case c.updating[id] == nil:
		c.updating[id] = &updates{time.Now(), time.Now()}
	case time.Since(c.updating[id].lastPrinted) > max(shortestPause, time.Since(c.updating[id].first)/20):
		c.updating[id].lastPrinted = time.Now()
		c.note("%s", text)
	}
}

// close waits until everything is printed, or giveUp has a value.
func (c *console) close(giveUp <-chan time.Time) {
	close(c.queue)
	select {
	case <-c.drained:
	case <-giveUp:
	}
}

// headline is the first line of text, cut to fit a terminal.
func headline(text string) string {
	const width = 60
	first, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	runes := []rune(strings.TrimSpace(first))
	if len(runes) > width {
		return string(runes[:width]) + "…"
	}
	return string(runes)
}

func elapsed(since time.Time) string {
	seconds := int(time.Since(since).Seconds())
	return fmt.Sprintf("%d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60)
}
