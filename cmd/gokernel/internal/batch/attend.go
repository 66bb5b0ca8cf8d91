package batch

import (
	"encoding/json"

	"gokernel/internal/files/archive"
	"gokernel/kernel"
	"gokernel/magics"
)

// These are the messages between the runner and its kernel about a session. Before each save the
// kernel broadcasts recordWanted, which follows all output so far, so the record and the state agree.
const (
	openRequest   = "session_open_request"   // shell: an opening
	saveRequest   = "session_save_request"   // shell: a cell has finished
	stopRequest   = "session_stop_request"   // control: save and stop after this iteration
	recordRequest = "session_record_request" // control: a piece, in answer to recordWanted
	recordWanted  = "session_record_wanted"
)

type opening struct {
	magics.Supervision
	Count int
}

// A piece is part of a record, which may be more than one message can hold. An empty record means no save.
type piece struct {
	Bytes []byte
	Last  bool
}

const pieceSize = 4 << 20

type sessionReply struct {
	Status   string   `json:"status"`
	Warnings []string `json:"warnings,omitempty"`
}

// Attend is the kernel's end of those messages.
func Attend(k *kernel.Kernel, shell *magics.Shell) {
	ok := sessionReply{Status: "ok"}
	records := make(chan []byte, 1)
	awaitRecord := func() (archive.Member, bool) {
		k.Announce(recordWanted)
		record := <-records
		return archive.Bytes(recordMember, record), len(record) > 0
	}
	k.Handle(openRequest, func(content json.RawMessage) (any, error) {
		o := opening{Supervision: magics.Supervision{Record: awaitRecord}}
		if err := json.Unmarshal(content, &o); err != nil {
			return nil, err
		}
		k.SetCount(o.Count)
		warnings, err := shell.Supervise(o.Supervision)
		return sessionReply{"ok", warnings}, err
	})
	k.Handle(saveRequest, func(json.RawMessage) (any, error) { return ok, shell.SaveSupervised() })
	k.Handle(stopRequest, func(json.RawMessage) (any, error) {
		shell.StopAtCheckpoint()
		return ok, nil
	})
	var record []byte
	k.Handle(recordRequest, func(content json.RawMessage) (any, error) {
		var p piece
		err := json.Unmarshal(content, &p)
		record = append(record, p.Bytes...)
		if p.Last {
			records <- record
			record = nil
		}
		return ok, err
	})
}
