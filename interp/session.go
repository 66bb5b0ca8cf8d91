package interp

import (
	"context"

	"gokernel/internal/compute/engine"
	"gokernel/internal/files/archive"
	"gokernel/interp/internal/check"
	"gokernel/interp/internal/session"
)

// Session says what has been saved or loaded.
type Session = session.Summary

// ChangedPackageError says that some names of a session were not loaded, although the rest were.
type ChangedPackageError = session.ChangedPackageError

// SaveSession writes the notebook's state to a file, with some more members. It is called between
// cells, or on the running cell's goroutine between two iterations. Other goroutines pause meanwhile.
func (n *Notebook) SaveSession(interrupt context.Context, file *archive.File, extra ...archive.Member) (Session, error) {
	return session.Save(interrupt, n.forSession(), file, extra...)
}

// LoadSession adds a session's names to the notebook, in place of any that it has too. If that fails,
// nothing has changed, unless the error is a *ChangedPackageError.
func (n *Notebook) LoadSession(interrupt context.Context, from *archive.Reader) (Session, error) {
	defer engine.Current().EmptyCache()
	defer engine.Current().Collect()
	defer n.warnOfStaleCode(&check.Cell{})
	return session.Load(interrupt, n.forSession(), from)
}

func (n *Notebook) forSession() *session.Notebook {
	return &session.Notebook{Names: n.names, Linker: n.linker, Library: n.library, Journal: n.journal, Forget: n.forget}
}
