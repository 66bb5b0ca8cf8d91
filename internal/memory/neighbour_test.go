package memory

import (
	"context"
	"os/exec"
	"os/user"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"gokernel/internal/units"
)

func TestANeighbourIsNamedWithoutItsSecretsOrControlCodes(t *testing.T) {
	command := exec.CommandContext(t.Context(), "/bin/sh", "-c", "read x", "<b>\x1b[2J", "--api-key", "hunter2", "--token=abc", "s3://me:pw@host", strings.Repeat("é", 99))
	if _, err := command.StdinPipe(); err != nil {
		t.Fatal(err)
	}
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = command.Wait() })
	me, _ := user.Current()
	process := Process{ID: command.Process.Pid}
	n := process.Identify()
	for ; n.Command == ""; n = process.Identify() { // until the program has been loaded
		time.Sleep(time.Millisecond)
	}
	want := "sh -c read x <b> [2J --api-key … --token=… s3://me:…@host " + strings.Repeat("é", 21) + "…"
	if n.User != me.Username || n.Command != want {
		t.Errorf("got %q of %s", n.Command, n.User)
	}
	process.Foreign = true
	if n := process.Identify(); n.User != "" || n.Command != "" {
		t.Errorf("an id from outside the container named %+v", n)
	}
}

func TestTheRoomiestGPUCountsWhatThisProcessWouldGiveBack(t *testing.T) {
	gpus := []Report{{Usage: Usage{Free: 10}}, {Usage: Usage{Free: 30}}, {Usage: Usage{Free: 25}}}
	if best := Roomiest(gpus); best != 1 {
		t.Errorf("chose %d", best)
	}
	gpus[2].Reserved = 10
	if best := Roomiest(gpus); best != 2 {
		t.Errorf("chose %d", best)
	}
}

// A sharedGPU is an Owner on whose device others hold some bytes.
type sharedGPU struct {
	Owner
	others, parks atomic.Int64
}

func (*sharedGPU) MainHeap() *Heap { return &Heap{} }
func (*sharedGPU) Collect()        {}
func (*sharedGPU) EmptyCache()     {}

func (g *sharedGPU) Describe() (Report, error) {
	return Report{Device: "cuda:0", Usage: Usage{Open: g.parks.Load() == 0, ProcessKnown: true, Used: g.others.Load()}}, nil
}

func (g *sharedGPU) Park(context.Context, time.Duration) (bool, error) {
	g.parks.Add(1)
	return true, nil
}

func TestAnIdleKernelYieldsOnlyToGrowth(t *testing.T) {
	const gib = units.GiB
	for name, c := range map[string]struct {
		others []int64 // each second
		parks  int64
	}{
		"a steady neighbour":  {[]int64{gib, gib, gib + units.MiB}, 0},
		"one that leaves":     {[]int64{gib, 0, 0}, 0},
		"one that starts":     {[]int64{0, gib, 2 * gib}, 1},
		"one in place of two": {[]int64{2 * gib, 0, gib}, 1},
		"one that creeps":     {[]int64{0, 20 * units.MiB, 40 * units.MiB}, 1},
	} {
		synctest.Test(t, func(t *testing.T) {
			gpu, idle := &sharedGPU{}, Idle{Shared: true}
			for _, others := range c.others { // with a cell before each
				gpu.others.Store(others)
				idle.Begin(gpu, func(err error) { t.Error(err) })
				time.Sleep(1200 * time.Millisecond)
				idle.End()
			}
			if parks := gpu.parks.Load(); parks != c.parks {
				t.Errorf("beside %s it parked %d times", name, parks)
			}
		})
	}
}
