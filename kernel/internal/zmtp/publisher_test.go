package zmtp

import (
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func withPublisher(t *testing.T, test func(t *testing.T, p Publisher, subscriber func(topic string) client)) {
	synctest.Test(t, func(t *testing.T) {
		listener := newPipeListener()
		publisher := NewPublisher(listener, func(topic string) Message { return Message{[]byte("welcome " + topic)} })
		defer publisher.Close()
		test(t, publisher, func(topic string) client {
			c := listener.dial(t).as("SUB")
			c.write(frame(0, "\x01"+topic))
			c.want("welcome " + topic)
			return c
		})
	})
}

func TestSubscribersGetTheirTopics(t *testing.T) {
	withPublisher(t, func(t *testing.T, publisher Publisher, subscriber func(string) client) {
		all, some := subscriber(""), subscriber("st")
		publisher.Publish(Message{[]byte("error")})
		publisher.Publish(Message{[]byte("status")})
		all.want("error")
		all.want("status")
		some.want("status")

		some.write(frame(0, "\x00st"), frame(0, ""), frame(0, "\x01er"))
		some.want("welcome er")
		publisher.Publish(Message{[]byte("status")})
		publisher.Publish(Message{[]byte("error")})
		some.want("error")
	})
}

func TestAwaitSentWaitsForAReaderButNotForEver(t *testing.T) {
	withPublisher(t, func(t *testing.T, publisher Publisher, subscriber func(string) client) {
		reader, start := subscriber(""), time.Now()
		publisher.Publish(Message{[]byte("read")})
		time.AfterFunc(time.Second, func() { reader.want("read") })
		publisher.AwaitSent(time.Minute)
		publisher.Publish(Message{[]byte("never read")})
		publisher.AwaitSent(time.Minute)
		if waited := time.Since(start); waited != time.Second+time.Minute {
			t.Errorf("waited %v", waited)
		}
	})
}

func TestSubscriptionsAreBounded(t *testing.T) {
	withPublisher(t, func(t *testing.T, _ Publisher, subscriber func(string) client) {
		long := subscriber("")
		long.write(frame(0, "\x01"+strings.Repeat("x", maxTopicBytes+1)))
		long.wantHangUp()

		many := subscriber("")
		for range maxTopics - 1 {
			many.write(frame(0, "\x01x"))
			many.want("welcome x")
		}
		many.write(frame(0, "\x01x"))
		many.wantHangUp()
	})
}

func TestSlowSubscriberLosesNothingAndStalledOneIsDropped(t *testing.T) {
	withPublisher(t, func(t *testing.T, publisher Publisher, subscriber func(string) client) {
		slow, stalled := subscriber(""), subscriber("")
		const messages = 16
		payload := strings.Repeat("x", maxQueuedBytes/8)
		go func() {
			for i := range messages {
				publisher.Publish(Message{[]byte(strconv.Itoa(i)), []byte(payload)})
			}
		}()
		for i := range messages {
			time.Sleep(stallTimeout / 2)
			for _, peer := range publisher.connected() {
				if queued := queuedBytes(peer); queued > maxQueuedBytes+len(payload) {
					t.Fatalf("%d bytes are queued for one peer", queued)
				}
			}
			slow.want(strconv.Itoa(i), payload)
		}
		stalled.wantHangUp()
	})
}

func queuedBytes(peer *Peer) int {
	peer.outbox.mu.Lock()
	defer peer.outbox.mu.Unlock()
	return peer.outbox.bytes
}
