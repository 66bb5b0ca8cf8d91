package engine

import (
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"gokernel/internal/device"
	"gokernel/internal/memory"
	"gokernel/internal/memory/alloc"
	"gokernel/internal/units"
)

// An array of these tests fills one page.
const (
	arrayBytes  = 2 * units.MiB
	arrayLength = arrayBytes / 8
)

// A card is a real back end with room for only a few arrays. Its copies can be held up, or fail.
type card struct {
	device.Backend
	room, mapped atomic.Int64
	libraryNeeds atomic.Int64 // free bytes, for a launch
	beforeCopy   atomic.Pointer[func(context.Context) error]
}

func (c *card) Traits() device.Traits {
	traits := c.Backend.Traits()
	traits.OnHost = false
	return traits
}

func (c *card) Usage() memory.Usage {
	return memory.Usage{Total: c.room.Load(), Free: c.room.Load() - c.mapped.Load()}
}

func (c *card) Map(bytes int64) (alloc.Address, error) {
	if c.Usage().Free < bytes {
		return 0, alloc.ErrExhausted
	}
	c.mapped.Add(bytes)
	return c.Backend.Map(bytes)
}

func (c *card) Unmap(address alloc.Address, bytes int64) {
	c.mapped.Add(-bytes)
	c.Backend.Unmap(address, bytes)
}

func (c *card) Kernel(spec device.Kernel) (device.Step, error) {
	step, err := c.Backend.Kernel(spec)
	run := step.Run
	step.Run = func(ctx context.Context, l *device.Launch) error {
		if c.Usage().Free < c.libraryNeeds.Load() {
			return alloc.ErrExhausted
		}
		return run(ctx, l)
	}
	return step, err
}

func (c *card) Copier(bytes int64) (device.Copier, error) {
	copier, err := c.Backend.Copier(bytes)
	return cardCopier{copier, c}, err
}

type cardCopier struct {
	device.Copier
	card *card
}

func (c cardCopier) Download(ctx context.Context, dst []byte, src alloc.Address) error {
	if before := c.card.beforeCopy.Load(); before != nil {
		if err := (*before)(ctx); err != nil {
			return err
		}
	}
	return c.Copier.Download(ctx, dst, src)
}

// startOnCard gives a test an engine with poisoned memory, on a card with room for that many arrays.
func startOnCard(t *testing.T, arrays int64) (*card, *Pool) {
	t.Helper()
	t.Parallel()
	b, err := chooseBackend(os.Getenv("GOKERNEL_DEVICE"))
	if err != nil {
		t.Fatal(err)
	}
	c := &card{Backend: b}
	c.room.Store(arrays * arrayBytes)
	pool := enter(t, c)
	t.Cleanup(pool.engine.PoisonFreedMemory())
	return c, pool
}

// numbered returns variables that hold 0, 1, 2…
func numbered(t *testing.T, pool *Pool, count, length int) []*Value {
	t.Helper()
	variables := make([]*Value, count)
	for i := range variables {
		mustAssign(t, pool, &variables[i], filled(length, int64(i)))
	}
	return variables
}

func mustAssign(t *testing.T, pool *Pool, variable **Value, v *Value) {
	t.Helper()
	if err := assign(pool, variable, v); err != nil {
		t.Fatal(err)
	}
}

func assertNumbered(t *testing.T, variables []*Value) {
	t.Helper()
	for i, v := range variables {
		assertAll(t, v, int64(i))
	}
}

// endCell returns the cell's traffic, in arrays.
func endCell(e *Engine) (out, in int64) {
	e.EndPressure()
	traffic := e.TakeTraffic()
	return traffic.Out / arrayBytes, traffic.In / arrayBytes
}

// finishCopies makes what the spiller does next independent of the machine's load.
func finishCopies(e *Engine) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for e.spill.copies.running > 0 {
		_ = e.sleep(context.Background())
	}
}

func TestOnlyWhatTheModeCoversSpills(t *testing.T) {
	for _, c := range []struct {
		setting string
		limit   int64
		spills  bool
	}{{"auto", 0, true}, {"on", 0, true}, {"off", 0, false}, {"auto", 3, false}, {"on", 3, true}, {"auto", 6, true}} {
		t.Run(c.setting, func(t *testing.T) {
			_, pool := startOnCard(t, 4)
			policy, _ := memory.SpillPolicy{}.With(c.setting)
			pool.engine.SetSpillPolicy(policy)
			_ = pool.engine.SetLimit(c.limit * arrayBytes)
			variables := numbered(t, pool, 3, arrayLength)
			var large *Value
			err := assign(pool, &large, filled(2*arrayLength, 7))
			if out, _ := endCell(pool.engine); c.spills != (err == nil) || c.spills != (out > 0) {
				t.Errorf("under a limit of %d, got %v after spilling %d", c.limit, err, out)
			}
			if stats, _ := pool.engine.Stats(); c.limit > 0 && stats.Peak > c.limit*arrayBytes {
				t.Errorf("the peak was %d", stats.Peak)
			}
			assertNumbered(t, variables)
		})
	}
}

func TestWhatTheCellCannotReachSpillsFirst(t *testing.T) {
	_, pool := startOnCard(t, 4)
	variables := numbered(t, pool, 4, arrayLength)
	endCell(pool.engine)
	pool.engine.OnPressure(func() map[*Value]bool {
		return map[*Value]bool{variables[0]: true, variables[1]: true, variables[3]: true}
	})
	var x *Value
	mustAssign(t, pool, &x, filled(arrayLength, 1))
	if out, _ := endCell(pool.engine); out != 1 || variables[2].Status().Memory != memory.Parked {
		t.Errorf("%d arrays moved, and the idle one is in %v", out, variables[2].Status().Memory)
	}
}

func TestAHistoryMovesOnceEachWay(t *testing.T) {
	for name, order := range map[string]func([]*Value){"forwards": func([]*Value) {}, "backwards": slices.Reverse[[]*Value]} {
		t.Run(name, func(t *testing.T) {
			_, pool := startOnCard(t, 10)
			var x, sum *Value
			for range 2 { // the second time it has learnt from the first
				mustAssign(t, pool, &x, filled(arrayLength, 0))
				mustAssign(t, pool, &sum, filled(arrayLength, 0))
				history := make([]*Value, 40)
				for i := range history {
					mustAssign(t, pool, &x, add(x, filled(arrayLength, 1)))
					mustAssign(t, pool, &history[i], x)
				}
				order(history)
				for i, v := range history {
					next := add(sum, v)
					pool.Exchange(nil, history[i:i+1])
					mustAssign(t, pool, &sum, next)
				}
				assertAll(t, sum, 40*41/2)
				traffic := pool.engine.TakeTraffic()
				if out, in := traffic.Out/arrayBytes, traffic.In/arrayBytes; out > 38 || in > 37 {
					t.Errorf("%d arrays moved out and %d in, of 40", out, in)
				}
			}
		})
	}
}

func TestALoopOverTooMuchDataMovesLittleMoreThanItMust(t *testing.T) {
	const room, epochs = 17, 6 // one of which is for the sum
	for _, c := range []struct {
		name     string
		count    int
		stride   int
		modifies bool
		margin   float64 // to evict the least recently used would give 2.8
	}{{"1.5 times", 25, 1, false, 1.3}, {"twice", 32, 1, false, 1.3}, {"3 times", 50, 1, false, 1.3}, {"out of order", 25, 7, false, 1.3}, {"modified", 25, 1, true, 1.8}} {
		t.Run(c.name, func(t *testing.T) {
			_, pool := startOnCard(t, room)
			data := numbered(t, pool, c.count, arrayLength)
			var sum *Value
			mustAssign(t, pool, &sum, filled(arrayLength, 0))
			endCell(pool.engine)
			for range epochs {
				for i := range data {
					part := &data[i*c.stride%c.count]
					mustAssign(t, pool, &sum, add(sum, *part))
					mustAssign(t, pool, &sum, add(add(sum, *part), *part))
					if c.modifies {
						mustAssign(t, pool, part, add(*part, filled(arrayLength, 0)))
					}
				}
			}
			out, in := endCell(pool.engine)
			least := float64(epochs * (c.count - (room - 1)))
			if float64(in) > c.margin*least || out > in+room || !c.modifies && out > room {
				t.Errorf("%d arrays moved out and %d in, where the least is %v in", out, in, least)
			}
			assertAll(t, sum, int64(3*epochs*c.count*(c.count-1)/2))
			assertNumbered(t, data)
		})
	}
}

// The clock is a model's: a step takes 1 and a copy takes 2, which starts once the steps before it are done.
func TestTheCopiesOfACycleComeToOverlapItsSteps(t *testing.T) {
	const room, count = 33, 48
	_, pool := startOnCard(t, room)
	e, data := pool.engine, numbered(t, pool, count, arrayLength)
	var sum *Value
	mustAssign(t, pool, &sum, filled(arrayLength, 0))
	endCell(e)
	away := func() (parts []*Value) {
		e.mu.Lock()
		defer e.mu.Unlock()
		return slices.DeleteFunc(slices.Clone(data), func(v *Value) bool { return !v.isParked() })
	}
	arrivals := map[*Value]int{}
	var clock, bus, start int
	for range 6 {
		e.TakeTraffic()
		start = clock
		for _, part := range data {
			before := away()
			mustAssign(t, pool, &sum, add(sum, part))
			finishCopies(e)
			after := away()
			for _, v := range before {
				if !slices.Contains(after, v) {
					bus = max(bus, clock) + 2
					arrivals[v] = bus
				}
			}
			clock = max(clock, arrivals[part]) + 1
		}
	}
	if out, in := endCell(e); out > 1 || in > count-room+5 || clock-start > count+5 {
		t.Errorf("the last cycle took %d, and %d arrays moved out and %d in", clock-start, out, in)
	}
	assertNumbered(t, data)
}

func TestSmallValuesSpillToMakeRoomForALargeOne(t *testing.T) {
	_, pool := startOnCard(t, 2)
	small := numbered(t, pool, 300, arrayLength/64)
	var large *Value
	mustAssign(t, pool, &large, filled(2*arrayLength, 7))
	assertAll(t, large, 7)
	assertNumbered(t, small)
}

func TestAFlushThatIsTooLargeIsSplit(t *testing.T) {
	_, pool := startOnCard(t, 4)
	terms := numbered(t, pool, 12, arrayLength)
	var sum *Value
	for name, through := range map[string]func(*Value) *Value{"one kernel": func(v *Value) *Value { return v }, "many": func(v *Value) *Value { return add(roll(v), v) }} {
		next, want := terms[0], int64(0)
		for i, term := range terms {
			next, want = through(add(next, term)), want+int64(i)
			if name == "many" {
				want *= 2
			}
		}
		mustAssign(t, pool, &sum, next)
		assertAll(t, sum, want)
	}
}

// replaceAll adds 1 to every variable in one transaction, as an optimiser does.
func replaceAll(pool *Pool, variables []*Value) error {
	var next []*Value
	for _, v := range variables {
		next = append(next, add(v, filled(v.Len(), 1)))
	}
	pool.Drain(0, next...)
	err := Replace(variables, next)
	if pool.Drain(0); err == nil {
		copy(variables, next)
	}
	return err
}

func TestASplitFlushIsStillATransaction(t *testing.T) {
	_, pool := startOnCard(t, 4)
	pool.engine.SetSpillPolicy(memory.SpillPolicy{HostLimit: 9 * arrayBytes})
	variables := numbered(t, pool, 12, arrayLength)
	shortage, _ := errors.AsType[*memory.OutOfMemoryError](replaceAll(pool, variables))
	if shortage == nil || !shortage.HostFull {
		t.Fatalf("with the host full, got %v", shortage)
	}
	if report, _ := pool.engine.Describe(); report.Parked+report.Backups > 9*arrayBytes || report.Parked+report.Allocated != 12*arrayBytes {
		t.Errorf("%+v", report)
	}
	assertNumbered(t, variables)

	pool.engine.SetSpillPolicy(memory.SpillPolicy{})
	if err := replaceAll(pool, variables); err != nil {
		t.Fatal(err)
	}
	for i, v := range variables {
		assertAll(t, v, int64(i+1))
	}
}

func TestNothingSpillsForAStepThatCouldNeverFit(t *testing.T) {
	_, pool := startOnCard(t, 4)
	variables := numbered(t, pool, 3, arrayLength)
	var huge *Value
	if err := assign(pool, &huge, filled(5*arrayLength, 1)); !errors.Is(err, alloc.ErrExhausted) {
		t.Errorf("got %v", err)
	}
	if _, err := Upload(false, variables[0].dtype, []int{5 * arrayLength}, make([]byte, 5*arrayBytes)); !errors.Is(err, alloc.ErrExhausted) {
		t.Errorf("got %v", err)
	}
	if out, _ := endCell(pool.engine); out > 0 {
		t.Errorf("%d arrays moved", out)
	}
	assertNumbered(t, variables)
}

func TestALibraryThatNeedsRoomGetsIt(t *testing.T) {
	c, pool := startOnCard(t, 4)
	variables := numbered(t, pool, 4, arrayLength)
	c.libraryNeeds.Store(arrayBytes)
	mustAssign(t, pool, &variables[0], add(variables[0], variables[0]))
	assertNumbered(t, variables)
}

func TestALowerLimitSpillsWhatIsOverIt(t *testing.T) {
	_, pool := startOnCard(t, 8)
	pool.engine.SetSpillPolicy(memory.SpillPolicy{Mode: memory.SpillOn})
	variables := numbered(t, pool, 8, arrayLength)
	err := pool.engine.SetLimit(3 * arrayBytes)
	if stats, _ := pool.engine.Stats(); err != nil || stats.Reserved != 3*arrayBytes {
		t.Errorf("got %v, with %d reserved", err, stats.Reserved)
	}
	assertNumbered(t, variables)
}

func TestTheHostGetsItsMemoryBack(t *testing.T) {
	_, pool := startOnCard(t, 4)
	e, variables := pool.engine, numbered(t, pool, 8, arrayLength)
	var sum *Value
	for _, v := range variables {
		mustAssign(t, pool, &sum, add(v, v))
	}
	endCell(e)
	e.EmptyCache()
	if report, _ := e.Describe(); e.parking.heap.Stats().Reserved != report.Parked || e.LiveBytes() != 9*arrayBytes {
		t.Errorf("%+v on the host for %d parked", e.parking.heap.Stats(), report.Parked)
	}
	pool.Exchange(nil, variables)
	pool.Drain(0)
	e.EmptyCache()
	if stats := e.parking.heap.Stats(); stats.Reserved > arrayBytes {
		t.Errorf("%+v", stats)
	}
}

func TestGoroutinesThatEachNeedMostOfTheCardTakeTurns(t *testing.T) {
	_, pool := startOnCard(t, 4)
	var workers sync.WaitGroup
	for range 4 {
		workers.Go(func() {
			own, _ := OpenPool(nil)
			defer own.Close()
			var a, b, c *Value
			err := errors.Join(assign(own, &a, filled(arrayLength, 1)), assign(own, &b, filled(arrayLength, 1)))
			for i := 0; i < 10 && err == nil; i++ {
				err = errors.Join(assign(own, &c, add(a, roll(b))), assign(own, &a, b), assign(own, &b, c))
			}
			if err != nil {
				t.Error(err)
				return
			}
			assertAll(t, c, 144)
		})
	}
	workers.Wait()
	if out, _ := endCell(pool.engine); out == 0 {
		t.Error("nothing spilled")
	}
}

// holdCopies makes every copy to the host wait until it is cancelled, and tells when one has begun.
func (c *card) holdCopies() (begun <-chan struct{}) {
	signal := make(chan struct{})
	begin := sync.OnceFunc(func() { close(signal) })
	c.beforeCopy.Store(new(func(ctx context.Context) error {
		begin()
		<-ctx.Done()
		return ctx.Err()
	}))
	return signal
}

func TestAnInterruptInTheMiddleOfACopyLosesNothing(t *testing.T) {
	c, pool := startOnCard(t, 4)
	variables := numbered(t, pool, 4, arrayLength)
	interrupt, cancel := context.WithCancel(context.Background())
	pool.OnWait(func() context.Context { return interrupt })
	go func(begun <-chan struct{}) {
		<-begun
		cancel()
	}(c.holdCopies())
	var x *Value
	if err := assign(pool, &x, filled(arrayLength, 1)); !errors.Is(err, ErrInterrupted) {
		t.Errorf("got %v", err)
	}
	pool.OnWait(nil)
	c.beforeCopy.Store(nil)
	if out, _ := endCell(pool.engine); out > 0 {
		t.Errorf("%d arrays moved", out)
	}
	assertNumbered(t, variables)
}

func TestParkingInTheMiddleOfACopyLosesNothing(t *testing.T) {
	c, pool := startOnCard(t, 4)
	variables := numbered(t, pool, 4, arrayLength)
	parked := make(chan error)
	go func(begun <-chan struct{}) {
		<-begun
		c.beforeCopy.Store(nil)
		_, err := pool.engine.Park(context.Background(), 0)
		parked <- err
	}(c.holdCopies())
	var x *Value
	mustAssign(t, pool, &x, filled(arrayLength, 4))
	if err := <-parked; err != nil {
		t.Error(err)
	}
	assertNumbered(t, append(variables, x))
}

func TestACopyThatFailsLosesNothing(t *testing.T) {
	c, pool := startOnCard(t, 4)
	variables := numbered(t, pool, 4, arrayLength)
	c.beforeCopy.Store(new(func(context.Context) error { return errLaunch }))
	var x *Value
	if err := assign(pool, &x, filled(arrayLength, 1)); !errors.Is(err, errLaunch) {
		t.Errorf("got %v", err)
	}
	c.beforeCopy.Store(nil)
	assertNumbered(t, variables)
}

// Goroutines do random sums on arrays of several sizes, while they are interrupted, the card changes
// its size, and the engine is parked. Each variable must hold what plain arithmetic says.
func TestRandomWorkSurvivesSpilling(t *testing.T) {
	c, pool := startOnCard(t, 6)
	e := pool.engine
	var workers sync.WaitGroup
	for seed := range uint64(3) {
		workers.Go(func() { randomSums(t, rand.New(rand.NewPCG(seed, 14)), c) })
	}
	workers.Wait()
	if out, in := endCell(e); out < 50 || in < 50 {
		t.Errorf("only %d arrays moved out and %d in", out, in)
	}
	if _, err := e.Park(context.Background(), 0); err != nil || e.LiveBytes() != 0 || c.mapped.Load() != 0 {
		t.Errorf("got %v, with %d bytes live and %d mapped", err, e.LiveBytes(), c.mapped.Load())
	}
}

func randomSums(t *testing.T, r *rand.Rand, c *card) {
	pool, _ := OpenPool(nil)
	defer pool.Close()
	lengths := []int{arrayLength, arrayLength / 4}
	variables, want := make([]*Value, 12), make([]int64, 12)
	like := func(i int) int { return r.IntN(len(variables)/2)*2 + i%2 }
	for step := range 80 {
		i := r.IntN(len(variables))
		next, sum := filled(lengths[step%2], int64(step)), int64(step)
		interrupt, cancel := context.WithCancel(context.Background())
		if step < len(variables) {
			i = step
		} else {
			next, sum = filled(lengths[i%2], 1), 1
			for range r.IntN(8) {
				j := like(i)
				next, sum = add(roll(next), variables[j]), sum+want[j]
			}
			switch r.IntN(20) {
			case 0:
				_, _ = pool.engine.Park(interrupt, 0)
			case 1:
				pool.engine.EndPressure()
			case 2:
				c.room.Store((6 + r.Int64N(6)) * arrayBytes)
			case 3, 4, 5:
				time.AfterFunc(time.Duration(r.IntN(500))*time.Microsecond, cancel)
			}
		}
		pool.OnWait(func() context.Context { return interrupt })
		pool.Drain(0, next)
		err := Replace(variables[i:i+1], []*Value{next})
		pool.Drain(0)
		pool.OnWait(nil)
		cancel()
		if err == nil {
			variables[i], want[i] = next, sum
		} else if !errors.Is(err, ErrInterrupted) {
			t.Errorf("step %d: %v", step, err)
		}
		assertAll(t, variables[i], want[i])
	}
	for i, v := range variables {
		assertAll(t, v, want[i])
	}
	pool.Exchange(nil, variables)
	pool.Drain(0)
}
