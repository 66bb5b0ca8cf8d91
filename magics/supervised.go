package magics

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"gokernel/internal/files/archive"
)

// This file is the shell's part of gokernel run --session. The runner says when cells have ended, and adds its own record.

const surroundingsMember = "surroundings.json"

// Supervision is a session that another process decides when to save.
type Supervision struct {
	Path     string
	Interval time.Duration // between saves in a long loop
	Resume   bool          // whether to load the file first
	// Record gives the supervisor's own member for a save that is about to begin, or false if there is to be no save.
	Record func() (archive.Member, bool) `json:"-"`
}

type supervised struct {
	Supervision
	start process
	// surroundings are as the last finished cell left them. A cell that resumes sets its own again.
	surroundings surroundings
}

// Supervise begins a supervised session, before any cell has run. It gives warnings for the supervisor to show.
func (s *Shell) Supervise(supervision Supervision) (warnings []string, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	file, err := s.sessionFile(supervision.Path)
	if err != nil {
		return nil, err
	}
	kept := &supervised{Supervision: supervision, start: currentProcess()}
	if supervision.Resume {
		err := file.read(func(from *archive.Reader) error {
			if err := from.ReadJSON(surroundingsMember, &kept.surroundings); err != nil {
				return err
			}
			if err := s.restore(kept.surroundings); err != nil { // first, since own packages and tensors depend on them
				return err
			}
			loaded, err := s.notebook.LoadSession(context.Background(), from)
			if len(loaded.Lost) > 0 {
				warnings = append(warnings, lostOnLoading(loaded.Lost))
			}
			return err
		})
		if err != nil {
			return nil, fmt.Errorf("cannot resume from %s: %w", file.Path, err)
		}
	}
	a := s.newAutosave(file, supervision.Interval)
	a.supervised = kept
	s.auto.Store(a)
	return warnings, nil
}

// SaveSupervised saves a supervised session between cells.
func (s *Shell) SaveSupervised() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.idle.End()
	defer s.beginIdle()
	a := s.auto.Load()
	a.supervised.surroundings = s.surroundingsSince(a.supervised.start)
	return a.save(context.Background())
}

// members gives nil if the supervisor wants no save.
func (k *supervised) members() []archive.Member {
	record, wanted := k.Record()
	if !wanted {
		return nil
	}
	data, _ := json.Marshal(k.surroundings) // which are only strings
	return []archive.Member{record, archive.Bytes(surroundingsMember, data)}
}
