package hdf5

import (
	"errors"
	"slices"
	"sync"
	"time"

	"gokernel/internal/files/hdf5/worker"
)

const (
	mostProcesses = 16
	// lifetime is how long an idle process is kept, since to start one takes longer than most reads.
	lifetime = time.Minute
)

// pool has the processes, which all files share.
var pool struct {
	sync.Mutex
	processes []*process
}

// withProcesses lends job at least one process, and at most that many. If job leaves
// one with a reply to come, as when poll ends the goroutine, that is killed.
func withProcesses(file uint64, most int, poll func(), job func([]*process) error) error {
	try := func(fresh bool) error {
		var team []*process
		defer func() {
			for _, p := range team {
				giveBack(p)
			}
		}()
		for len(team) < most {
			p, err := borrow(file, fresh)
			switch {
			case p != nil:
				p.poll, team = poll, append(team, p)
			case len(team) > 0:
				return job(team)
			case err != nil:
				return err
			default:
				time.Sleep(time.Millisecond)
				poll()
			}
		}
		return job(team)
	}
	err := try(false)
	if errors.Is(err, errCrashed) {
		err = try(true)
	}
	return err
}

// borrow prefers a process that has the file open. It gives nil if all are busy.
func borrow(file uint64, fresh bool) (*process, error) {
	pool.Lock()
	defer pool.Unlock()
	i := slices.IndexFunc(pool.processes, func(p *process) bool { return p.idle && p.files[file] })
	if i < 0 {
		i = slices.IndexFunc(pool.processes, func(p *process) bool { return p.idle })
	}
	if i >= 0 && fresh {
		remove(pool.processes[i])
	}
	if i < 0 || fresh {
		if len(pool.processes) == mostProcesses {
			return nil, nil
		}
		p, err := start()
		if err != nil {
			return nil, err
		}
		p.retire = time.AfterFunc(lifetime, func() { retire(p) })
		i, pool.processes = len(pool.processes), append(pool.processes, p)
	}
	p := pool.processes[i]
	p.idle, p.files[file] = false, true
	return p, nil
}

func giveBack(p *process) {
	pool.Lock()
	defer pool.Unlock()
	if p.awaited > 0 || p.spent || p.share(usualMemory) != nil {
		remove(p)
		return
	}
	p.idle, p.poll = true, nil
	p.retire.Reset(lifetime)
	sendCloses(p)
}

func retire(p *process) {
	pool.Lock()
	defer pool.Unlock()
	if p.idle {
		remove(p)
	}
}

func remove(p *process) {
	pool.processes = slices.DeleteFunc(pool.processes, func(other *process) bool { return other == p })
	p.idle = false
	p.retire.Stop()
	p.kill()
}

// closeEverywhere does not wait for the processes to do it.
func closeEverywhere(file uint64) {
	pool.Lock()
	defer pool.Unlock()
	for _, p := range pool.processes {
		if p.files[file] {
			delete(p.files, file)
			p.closing = append(p.closing, file)
		}
		if p.idle {
			sendCloses(p)
		}
	}
}

func sendCloses(p *process) {
	for _, file := range p.closing {
		p.send(worker.Request{Op: worker.Close, File: worker.File{ID: file}})
	}
	p.closing = nil
}

// ask sends one request, and waits for its reply.
func ask(r worker.Request, poll func()) (reply worker.Reply, err error) {
	err = withProcesses(r.File.ID, 1, poll, func(team []*process) error {
		team[0].send(r)
		reply, err = team[0].receive()
		return err
	})
	return reply, err
}
