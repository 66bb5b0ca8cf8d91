package kernel

import "unicode/utf8"

// This file answers what front ends ask while the user types.

type codeRequest struct {
	Code   string `json:"code"`
	Cursor *int   `json:"cursor_pos"`
}

// cursor returns the cursor's position in code points. It defaults to the end.
func (c codeRequest) cursor() int {
	end := utf8.RuneCountInString(c.Code)
	if c.Cursor == nil {
		return end
	}
	return min(max(*c.Cursor, 0), end)
}

type isCompleteReply struct {
	Status string  `json:"status"`
	Indent *string `json:"indent,omitempty"` // present only for incomplete code
}

func (k *Kernel) isComplete(r request) (any, error) {
	var content codeRequest
	if err := r.decode(&content); err != nil {
		return nil, err
	}
	status, indent := k.language.IsComplete(content.Code)
	if status != "incomplete" {
		return isCompleteReply{Status: status}, nil
	}
	return isCompleteReply{Status: status, Indent: &indent}, nil
}

type completeReply struct {
	Status      string      `json:"status"`
	Matches     emptyList   `json:"matches"`
	CursorStart int         `json:"cursor_start"`
	CursorEnd   int         `json:"cursor_end"`
	Metadata    emptyObject `json:"metadata"`
}

func complete(r request) (any, error) {
	var content codeRequest
	if err := r.decode(&content); err != nil {
		return nil, err
	}
	return completeReply{Status: "ok", CursorStart: content.cursor(), CursorEnd: content.cursor()}, nil
}

type inspectReply struct {
	Status   string      `json:"status"`
	Found    bool        `json:"found"`
	Data     emptyObject `json:"data"`
	Metadata emptyObject `json:"metadata"`
}

func inspect(request) (any, error) {
	return inspectReply{Status: "ok"}, nil
}

type historyReply struct {
	Status  string    `json:"status"`
	History emptyList `json:"history"`
}

func history(request) (any, error) {
	return historyReply{Status: "ok"}, nil
}
