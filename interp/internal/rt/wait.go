package rt

import (
	"reflect"
	"sync"
	"time"
)

// MakeChan is make for a channel of the given elements.
func MakeChan(element reflect.Type, size int) reflect.Value {
	if size < 0 || size > mostElements(element) {
		panic(runtimeError("makechan: size out of range"))
	}
	checkRoom(element, size)
	return reflect.MakeChan(reflect.ChanOf(reflect.BothDir, element), size)
}

// Select is the select statement, and with one case a send or a receive. Unless it blocks, it returns
// -1 when no case is ready. An interrupt ends the wait.
func (f *Frame) Select(cases []reflect.SelectCase, blocks bool) (chosen int, received reflect.Value, ok bool) {
	chosen, received, ok = f.await(cases, blocks)
	if chosen >= 0 {
		f.heedFailure()
		f.goroutine.commit() // another goroutine may now rely on what was stored
		f.Changed(ChannelOperation)
	}
	return chosen, received, ok
}

// ChannelOperation is what the undo log is told of one.
const ChannelOperation = "the channel operation"

func (f *Frame) await(cases []reflect.SelectCase, blocks bool) (chosen int, received reflect.Value, ok bool) {
	for _, c := range cases {
		if c.Dir == reflect.SelectSend {
			Escape(c.Send)
			f.function.Private.Share(c.Send)
		}
	}
	f.Flush() // or what it has asked for would wait with it, and reach other goroutines uncomputed
	last := len(cases)
	cases = append(cases, reflect.SelectCase{Dir: reflect.SelectDefault})
	chosen, received, ok = reflect.Select(cases)
	if chosen < last {
		return chosen, received, ok
	}
	if !blocks {
		return -1, received, false
	}
	cases[last] = reflect.SelectCase{Dir: reflect.SelectRecv, Chan: reflect.ValueOf(f.cancelled())}
	f.goroutine.rest()
	chosen, received, ok = reflect.Select(cases)
	f.goroutine.wake()
	if chosen == last {
		f.stop(false)
	}
	return chosen, received, ok
}

// Sleep stands in for time.Sleep, and an interrupt ends it.
func Sleep(d time.Duration) {
	switch f := Innermost(); {
	case f == nil:
		time.Sleep(d)
	case f.Hook() != nil:
		f.Flush()
		f.Hook().Sleep(d)
	default:
		f.await([]reflect.SelectCase{{Dir: reflect.SelectRecv, Chan: reflect.ValueOf(time.After(d))}}, true)
	}
}

// WaitGroupWait stands in for WaitGroup.Wait, and an interrupt ends it.
func WaitGroupWait(group *sync.WaitGroup) {
	if group == nil {
		NilPointer()
	}
	block(group.Wait, func() {})
	if f := Innermost(); f != nil {
		f.heedFailure()
	}
}

// WaitGroupGo stands in for WaitGroup.Go, so that the goroutine belongs to the cell.
func WaitGroupGo(group *sync.WaitGroup, task func()) {
	f := Innermost()
	if f == nil {
		group.Go(task)
		return
	}
	group.Add(1)
	f.spawn(Call{Function: reflect.ValueOf(task)}, group.Done)
}
