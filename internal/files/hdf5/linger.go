package hdf5

import (
	"sync"
	"time"

	"gokernel/internal/files/hdf5/worker"
)

// The last file to be closed stays open in its workers for a moment. A loop that loads
// a file's arrays one by one would otherwise spend most of its time opening it.
var lingering struct {
	sync.Mutex
	file    worker.File // its ID is 0 if there is none
	version worker.Version
	timer   *time.Timer
}

// settled reports whether any later change to a file must show in its version. Some file systems count whole seconds.
func settled(v worker.Version) bool {
	tick := 50 * time.Millisecond
	if v.Modified%int64(time.Second) == 0 {
		tick = 3 * time.Second
	}
	return time.Since(time.Unix(0, v.Modified)) > tick
}

// linger closes the file that was lingering, and lets this one, if any, take its place.
func linger(file worker.File, version worker.Version) {
	const moment = 250 * time.Millisecond
	lingering.Lock()
	defer lingering.Unlock()
	if lingering.file.ID != 0 {
		closeEverywhere(lingering.file.ID)
	}
	lingering.file, lingering.version = file, version
	switch {
	case lingering.timer == nil:
		lingering.timer = time.AfterFunc(moment, func() { linger(worker.File{}, worker.Version{}) })
	case file.ID != 0:
		lingering.timer.Reset(moment)
	}
}

// resume gives f the workers' lingering file, if that is the same one, and has not changed.
func (f *File) resume(now worker.Version) bool {
	lingering.Lock()
	defer lingering.Unlock()
	old := lingering.file
	if old.ID == 0 || old.Path != f.remote.Path || old.MATLAB != f.remote.MATLAB || lingering.version != now {
		return false
	}
	f.remote, f.version, f.steady = old, lingering.version, true
	lingering.file.ID = 0
	return true
}
