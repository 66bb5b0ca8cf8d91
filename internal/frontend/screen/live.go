package screen

import (
	"sync"
	"sync/atomic"
)

// An Updater is a front end that can replace what it has shown.
type Updater interface {
	DisplayWithID(id string, b Bundle)
	UpdateDisplay(id string, b Bundle)
}

var updater atomic.Pointer[Updater]

// ConnectUpdater sends all that can be replaced to u. With nil, each version is a bundle of its own for Show.
func ConnectUpdater(u Updater) {
	if u == nil {
		updater.Store(nil)
		return
	}
	updater.Store(&u)
}

// ShowAs shows b so that Replace can find it.
func ShowAs(id string, b Bundle) {
	if u := updater.Load(); u != nil {
		(*u).DisplayWithID(id, b)
	} else {
		Show(b)
	}
}

// Replace shows b in place of what was shown as id.
func Replace(id string, b Bundle) {
	if u := updater.Load(); u != nil {
		(*u).UpdateDisplay(id, b)
	} else {
		Show(b)
	}
}

var cell struct {
	sync.Mutex
	running bool
	atEnd   []func()
}

// BeginCell says that a cell is about to run.
func BeginCell() {
	cell.Lock()
	defer cell.Unlock()
	cell.running = true
}

// AtCellEnd has EndCell call f. It reports false, and keeps nothing, if no cell is running.
func AtCellEnd(f func()) bool {
	cell.Lock()
	defer cell.Unlock()
	if cell.running {
		cell.atEnd = append(cell.atEnd, f)
	}
	return cell.running
}

// EndCell lets throttled displays show their last state, and let go of its tensors.
func EndCell() {
	cell.Lock()
	calls := cell.atEnd
	cell.running, cell.atEnd = false, nil
	cell.Unlock()
	for _, f := range calls {
		f()
	}
}
