package magics

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"
	"unicode"

	"gokernel/internal/files/archive"
	"gokernel/internal/frontend/screen"
	"gokernel/internal/units"
	"gokernel/interp"
)

func (s *Shell) session(c call) (screen.Bundle, error) {
	if len(c.args) == 0 {
		s.describeAutosave()
		return nil, nil
	}
	verb := c.args[0]
	rest := strings.TrimSpace(strings.TrimPrefix(withoutComment(c.text), verb))
	run := map[string]func(context.Context, string) error{"save": s.saveSession, "load": s.loadSession, "auto": s.setAutosave}[verb]
	if run == nil || unquoted(rest) == "" {
		return nil, errUsage
	}
	s.noteChanges()
	interrupt, done := untilInterrupt(c.body.Interrupts)
	defer done()
	err := run(interrupt, rest)
	if _, partly := errors.AsType[*interp.ChangedPackageError](err); interrupt.Err() != nil && !partly {
		message := "stopped. The notebook and the session file are as they were."
		if err == nil {
			message = "stopped once %session had finished."
		}
		err = &interp.Error{Name: "Interrupted", Message: message}
	}
	return nil, err
}

func (s *Shell) saveSession(interrupt context.Context, path string) error {
	file, err := s.sessionFile(path)
	if err != nil {
		return err
	}
	start := time.Now()
	saved, err := file.save(interrupt, s.notebook)
	if err != nil {
		return err
	}
	fmt.Printf("Saved %s to %s in %s.\n", contentsOf(saved), file.Path, formatTime(time.Since(start)))
	warnOfLost(saved.Lost)
	s.state.Mixed = false // the user has accepted it
	if a := s.auto.Load(); a != nil && a.file == file {
		a.noteSaved(saved)
	}
	return nil
}

func (s *Shell) loadSession(interrupt context.Context, path string) error {
	file, err := s.sessionFile(path)
	if err != nil {
		return err
	}
	start := time.Now()
	var loaded interp.Session
	err = file.read(func(from *archive.Reader) (err error) {
		loaded, err = s.notebook.LoadSession(interrupt, from)
		return err
	})
	_, partly := errors.AsType[*interp.ChangedPackageError](err)
	if err != nil && !partly {
		return fmt.Errorf("cannot load %s: %w", file.Path, err)
	}
	s.noteChanges()
	s.state.Mixed = false
	if a := s.auto.Load(); a != nil {
		a.unsaved, a.holdsLastWhole = true, false
	}
	fmt.Printf("Loaded %s from %s in %s.\n", contentsOf(loaded), file.Path, formatTime(time.Since(start)))
	if len(loaded.Lost) > 0 {
		fmt.Fprintln(os.Stderr, lostOnLoading(loaded.Lost))
	}
	return err
}

// setAutosave takes off, PATH off, or PATH and an interval.
func (s *Shell) setAutosave(interrupt context.Context, text string) error {
	if a := s.auto.Load(); a != nil && a.supervised != nil {
		fmt.Fprintf(os.Stderr, "%%session auto is ignored, since gokernel run saves the session to %s.\n", a.file.Path)
		return nil
	}
	split := strings.LastIndexFunc(text, unicode.IsSpace) + 1
	path, word := strings.TrimSpace(text[:split]), text[split:]
	interval, err := time.ParseDuration(word)
	switch {
	case word == "off":
		s.auto.Store(nil)
		s.describeAutosave()
		return nil
	case unquoted(path) == "":
		return errUsage
	case err != nil || interval <= 0:
		return fmt.Errorf("%q is not an interval: end the line with a duration such as 10m or 1h, or with off", word)
	}
	file, err := s.sessionFile(path)
	if err != nil {
		return err
	}
	if s.isForeign(file) {
		return fmt.Errorf("%s exists, and this kernel has not loaded or saved what it holds. "+
			"First continue from it with %%session load %s, or replace it with %%session save %[2]s", file.Path, path)
	}
	a := s.newAutosave(file, interval)
	if old := s.auto.Load(); old != nil && old.file == file {
		a.progress = old.progress
		a.unsaved = true
	}
	if err := a.catchUp(interrupt); err != nil {
		return err
	}
	s.auto.Store(a)
	s.describeAutosave()
	return nil
}

func (s *Shell) describeAutosave() {
	a := s.auto.Load()
	if a == nil {
		fmt.Println("The session is not saved automatically.")
		return
	}
	fmt.Printf("The session is saved to %s after cells, every %v in a long loop, and at shutdown.\n", a.file.Path, a.loopInterval().Round(time.Millisecond))
}

func contentsOf(s interp.Session) string {
	return fmt.Sprintf("%s and %s (%s)", counted(s.Names, "name"), counted(s.Tensors, "tensor"), units.Format(s.Bytes))
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

func warnOfLost(lost []string) {
	if len(lost) > 0 {
		fmt.Fprintf(os.Stderr, "Warning: a session cannot keep %s.\n", strings.Join(lost, ", "))
	}
}

func lostOnLoading(lost []string) string {
	return fmt.Sprintf("Warning: the session could not keep %s.", strings.Join(lost, ", "))
}
