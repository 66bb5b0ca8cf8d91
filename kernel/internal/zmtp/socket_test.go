package zmtp

import (
	"bytes"
	"math"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func withEcho(t *testing.T, test func(*testing.T, pipeListener)) {
	synctest.Test(t, func(t *testing.T) {
		listener := newPipeListener()
		defer NewEcho(listener).Close()
		test(t, listener)
	})
}

func TestMalformedInputEndsOnlyItsOwnConnection(t *testing.T) {
	afterReady := func(data ...[]byte) []byte { return append(ready("REQ"), bytes.Join(data, nil)...) }
	for name, input := range map[string][]byte{
		"short READY":           frame(flagCommand, "\x05READY\x03abc"),
		"huge READY":            header(flagCommand, 1<<40),
		"unknown socket type":   ready("TOASTER"),
		"wrong socket type":     ready("SUB"),
		"huge frame":            afterReady(header(0, 1<<40)),
		"overflowing frame":     afterReady(header(0, math.MaxUint64)),
		"too large in sum":      afterReady(frame(flagMore, "x"), header(0, maxMessageBytes)),
		"too many frames":       afterReady(bytes.Repeat([]byte{flagMore, 0}, maxMessageFrames+1)),
		"command with no name":  afterReady(frame(flagCommand, "")),
		"command of two frames": afterReady(frame(flagCommand|flagMore, "\x04PING"), frame(0, "")),
	} {
		t.Run(name, func(t *testing.T) {
			withEcho(t, func(t *testing.T, listener pipeListener) {
				good, bad := listener.dial(t).as("REQ"), listener.dial(t).greet()
				start := time.Now()
				bad.write(input)
				bad.wantHangUp()
				if waited := time.Since(start); waited > 0 {
					t.Errorf("refused only by a timeout, after %v", waited)
				}
				good.wantEcho()
			})
		})
	}
}

func TestTheSizeLimitIsForEachMessage(t *testing.T) {
	withEcho(t, func(t *testing.T, listener pipeListener) {
		c := listener.dial(t).as("REQ")
		half := strings.Repeat("x", maxMessageBytes/2)
		for range 2 {
			c.write(frame(flagMore, half), frame(0, half))
			c.want(half, half)
		}
	})
}

func TestUnfinishedGreetingBlocksNobodyAndTimesOut(t *testing.T) {
	withEcho(t, func(t *testing.T, listener pipeListener) {
		start := time.Now()
		slow := listener.dial(t)
		slow.read(greetingBytes)
		slow.write([]byte{0xff})

		good := listener.dial(t).as("REQ")
		good.wantEcho()
		if time.Since(start) > 0 {
			t.Error("the second client had to wait")
		}
		slow.wantHangUp()
		time.Sleep(2 * handshakeTimeout)
		good.wantEcho()
	})
}

func TestPingGetsPongWithItsContext(t *testing.T) {
	withEcho(t, func(t *testing.T, listener pipeListener) {
		c := listener.dial(t).as("REQ")
		c.write(frame(flagCommand, "\x04PING\x00\x64context"))
		c.want("\x04PONGcontext")
		c.write(frame(flagCommand, "\x04PING"))
		c.want("\x04PONG")
		c.wantEcho()
	})
}

func TestClientThatStopsReadingBlocksNobody(t *testing.T) {
	withEcho(t, func(t *testing.T, listener pipeListener) {
		deaf := listener.dial(t).as("REQ")
		for range 100 {
			deaf.write(frame(0, "never read"))
		}
		listener.dial(t).as("REQ").wantEcho()
	})
}

func TestCloseDeliversWhatIsQueued(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		listener := newPipeListener()
		socket := NewEcho(listener)
		c := listener.dial(t).as("REQ")
		c.write(frame(0, "one"), frame(0, "two"))
		synctest.Wait()

		go socket.Close()
		synctest.Wait()
		c.want("one")
		c.want("two")
		c.wantHangUp()
	})
}

func TestUnfinishedLargeMessagesHoldUpOnlyLargeOnesAndTimeOut(t *testing.T) {
	withEcho(t, func(t *testing.T, listener pipeListener) {
		start := time.Now()
		for range maxLargeMessages {
			listener.dial(t).as("REQ").write(header(0, maxMessageBytes))
		}
		synctest.Wait()
		good := listener.dial(t).as("REQ")
		good.wantEcho()
		if time.Since(start) > 0 {
			t.Error("a small message had to wait")
		}

		large := strings.Repeat("x", largeMessageBytes+1)
		good.write(frame(0, large))
		good.want(large)
		if waited := time.Since(start); waited != largeMessageTimeout {
			t.Errorf("a large message waited for %v", waited)
		}
		time.Sleep(2 * largeMessageTimeout)
		good.wantEcho()
	})
}
